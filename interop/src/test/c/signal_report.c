/* A rank that loads the library in its argument, names its processor, and reports signals until SIGTERM. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

int main(int count, char **words) {
  if (count != 2) return 2;
  if (!dlopen(words[1], RTLD_NOW)) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGUSR2);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);

  struct utsname system;
  uname(&system);
  setlinebuf(stdout);
  printf("%s of %s on %s\n", getenv("PMI_RANK"), getenv("PMI_SIZE"), system.machine);
  for (int number = 0; number != SIGTERM;) {
    sigwait(&signals, &number);
    printf("%s got signal %d\n", getenv("PMI_RANK"), number);
  }
  return 0;
}
