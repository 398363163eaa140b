// Preloaded into a launcher that plans for a described machine, whose CPUs this one lacks.
// A process seems to have DESCRIBED_CPUS CPUs. Its binding is not made, but written to the file
// DESCRIBED_BINDINGS/PID.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  (void)pid;
  memset(set, 0, size);
  for (int cpu = atoi(getenv("DESCRIBED_CPUS")) - 1; cpu >= 0; cpu--) CPU_SET_S(cpu, size, set);
  return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set) {
  (void)pid;
  char path[4096];
  snprintf(path, sizeof path, "%s/%d", getenv("DESCRIBED_BINDINGS"), getpid());
  FILE *file = fopen(path, "w");
  if (!file) return -1;
  for (size_t cpu = 0; cpu < 8 * size; cpu++) {
    if (CPU_ISSET_S(cpu, size, set)) fprintf(file, "%zu,", cpu);
  }
  return fclose(file);
}
