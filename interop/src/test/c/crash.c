/* Prints a line through stdio, and crashes before the line is flushed. */
#include <signal.h>
#include <stdio.h>

int main(void) {
  puts("last words");
  return raise(SIGSEGV);
}
