/* memory_hog [MIB]: holds that much memory and spins until the file "go" appears. Its process name has spaces
 * and parentheses, to test the parsing of /proc. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

__attribute__((constructor)) static void before_main(void) {
  puts("constructor");
  fflush(stdout);
}

int main(int argc, char **argv) {
  size_t size = argc > 1 ? (size_t)atoi(argv[1]) << 20 : 0;
  char *memory = calloc(size + 1, 1);
  memset(memory, 1, size);
  prctl(PR_SET_NAME, "a (b) c)");
  printf("ready %d\n", getpid());
  fflush(stdout);
  while (access("go", F_OK) != 0) {
  }
  return memory[size];
}
