/* Waits in a system call during which a debugger must not stop it. With no argument that is epoll_wait, which a
 * stop makes fail. With one it is vfork, which no signal interrupts, until the file "go" appears. */
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct epoll_event event;
  puts(argv[0]);
  fflush(stdout);
  if (argc == 1) return epoll_wait(epoll_create1(0), &event, 1, -1) < 0;
  if (vfork() == 0) {
    while (access("go", F_OK) != 0) usleep(10000);
    _exit(0);
  }
  return 0;
}
