/* Prints a line through stdio and, like most programs, never flushes it. Exits at the end of its stdin. */
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char byte;
  puts("working");
  return read(STDIN_FILENO, &byte, 1) < 0;
}
