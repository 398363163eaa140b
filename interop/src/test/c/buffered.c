/* Prints a line through stdio and never flushes it, as most programs do not. Ends with its input. */
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char byte;
  puts("working");
  return read(STDIN_FILENO, &byte, 1) < 0;
}
