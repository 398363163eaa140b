/* Each OpenMP thread prints the first CPU that it is bound to, and how many it may use. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>

int main(void) {
#pragma omp parallel
  {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int first = 0;
    while (!CPU_ISSET(first, &cpus)) first++;
    printf("%d %d\n", first, CPU_COUNT(&cpus));
  }
}
