/* lease FILE: holds a write lease until its stdin ends. An open or an exec of the file waits for that. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv) {
  CHECK(argc == 2);
  signal(SIGIO, SIG_IGN);
  OK(fcntl(open(argv[1], O_RDONLY), F_SETLEASE, F_WRLCK));
  puts("held");
  fflush(stdout);
  while (getchar() != EOF) continue;
  return 0;
}
