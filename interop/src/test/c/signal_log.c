/*
 * A task of Slurm that survives every signal, and adds each one's name to the file "signals.TASK".
 * It starts that file with "up". When the file "go" exists, it adds "done" and exits with 0.
 * A signal that slurmstepd repeats is added once: "scancel --signal" sends a step's twice now and then.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_slurmstepd(pid_t pid) {
  char text[64];
  snprintf(text, sizeof text, "/proc/%d/comm", pid);
  FILE *comm = fopen(text, "r");
  if (!comm) return 0;
  int is = fgets(text, sizeof text, comm) && strcmp(text, "slurmstepd\n") == 0;
  fclose(comm);
  return is;
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  char name[64];
  snprintf(name, sizeof name, "signals.%s", getenv("SLURM_PROCID"));
  FILE *log = fopen(name, "a");
  setlinebuf(log);
  fputs("up\n", log);
  alarm(300);
  for (int last_from_slurm = 0;;) {
    siginfo_t info;
    int number = sigtimedwait(&all, &info, &(struct timespec){.tv_nsec = 20000000});
    if (number == SIGALRM && info.si_code == SI_KERNEL) return 1;
    if (number > 0) {
      int from_slurm = is_slurmstepd(info.si_pid) ? number : 0;
      if (number != from_slurm || number != last_from_slurm) fprintf(log, "%s\n", sigabbrev_np(number));
      last_from_slurm = from_slurm;
    } else if (access("go", F_OK) == 0) {
      fputs("done\n", log);
      return 0;
    }
  }
}
