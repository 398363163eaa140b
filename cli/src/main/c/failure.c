#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STATUS = 125 };

static void begin_line(const char *pattern, va_list values) {
  char text[8192];
  vsnprintf(text, sizeof text, pattern, values);
  fprintf(stderr, "convene: %s", text);
}

static __attribute__((noreturn)) void end_line(void) {
  fputc('\n', stderr);
  _exit(STATUS);
}

void fail(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  begin_line(pattern, values);
  va_end(values);
  end_line();
}

/* Threads and processes count against the same limit. */
static bool is_out_of_processes(void) {
  pid_t child = vfork();
  if (child == 0) _exit(0);
  return child < 0 && errno == EAGAIN;
}

static void name_limit(int resource, const char *what, char option, int unit) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY) return;
  fprintf(stderr, "; the limit on %s (ulimit -%c %llu) may be too low", what, option,
          (unsigned long long)limit.rlim_cur / unit);
}

void fail_to_start(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  begin_line(pattern, values);
  va_end(values);
  if (is_out_of_processes()) name_limit(RLIMIT_NPROC, "processes and threads", 'u', 1);
  name_limit(RLIMIT_AS, "virtual memory", 'v', 1024);
  name_limit(RLIMIT_DATA, "data memory", 'd', 1024);
  end_line();
}

void *allocated(void *memory) {
  if (!memory) fail_to_start("ran out of memory");
  return memory;
}

char *format(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  char *text;
  int length = vasprintf(&text, pattern, values);
  va_end(values);
  return allocated(length < 0 ? NULL : text);
}
