/* Waits in a call that any stop makes fail, and then gives up. */
#include <stdio.h>
#include <sys/epoll.h>

int main(void) {
  struct epoll_event event;
  puts("ready");
  fflush(stdout);
  return epoll_wait(epoll_create1(0), &event, 1, -1) < 0;
}
