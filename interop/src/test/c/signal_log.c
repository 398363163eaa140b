/*
 * A task of Slurm that survives every signal, and adds each one's name to the file "signals.TASK".
 * It starts that file with "up". When the file "go" exists, it adds "done" and exits with 0.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
  for (;;) {
    siginfo_t info;
    int number = sigtimedwait(&all, &info, &(struct timespec){.tv_nsec = 20000000});
    if (number == SIGALRM && info.si_code == SI_KERNEL) return 1;
    if (number > 0) {
      fprintf(log, "%s\n", sigabbrev_np(number));
    } else if (access("go", F_OK) == 0) {
      fputs("done\n", log);
      return 0;
    }
  }
}
