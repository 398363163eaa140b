/* Sleeps in a function that has no frame of its own. */
#include <stdio.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void rest(void) {
  sleep(600);
}

int main(void) {
  puts("ready");
  fflush(stdout);
  rest();
  return 0;
}
