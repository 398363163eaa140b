/*
 * The caller's variables are normally this process's own. They can also arrive wrapped, so that they do not act on
 * this process and no shell changes them: CONVENE_VARIABLES is their number, and CONVENE_VARIABLE_0 and so on each
 * hold one NAME=VALUE. A restart wraps them, and so does a checkout's ./convene.
 */
#include "environment.h"

#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "failure.h"

int count_strings(char **strings) {
  int count = 0;
  while (strings[count]) count++;
  return count;
}

static char **new_list(int count) { return allocated(calloc(count + 1, sizeof(char *))); }

char **caller_variables(void) {
  const char *wrapped = getenv("CONVENE_VARIABLES");
  if (!wrapped) return environ;
  int count = atoi(wrapped);
  if (count < 0 || count > count_strings(environ)) fail("CONVENE_VARIABLES is for Convene's own use");
  char **variables = new_list(count);
  for (int i = 0; i < count; i++) {
    variables[i] = getenv(format("CONVENE_VARIABLE_%d", i));
    if (!variables[i]) fail("CONVENE_VARIABLES is for Convene's own use");
  }
  return variables;
}

void restart_without_loader_variables(const char *program, char **words, char **variables) {
  if (!getenv("LD_PRELOAD") && !getenv("LD_LIBRARY_PATH")) return;
  int count = count_strings(variables);
  char **wrapped = new_list(count + 1);
  for (int i = 0; i < count; i++) wrapped[i] = format("CONVENE_VARIABLE_%d=%s", i, variables[i]);
  wrapped[count] = format("CONVENE_VARIABLES=%d", count);
  execve(program, words, wrapped);
  fail("cannot run %s: %m", program);
}

/* The JVM encodes file names as its locale says. Before glibc 2.35, not every system has C.UTF-8. */
static const char *utf8_locale(void) { return setlocale(LC_CTYPE, "C.UTF-8") ? "C.UTF-8" : "en_US.UTF-8"; }

void set_jvm_variables(char **variables) {
  /* unsetenv changes the list in place, so it gets a copy. */
  int count = count_strings(variables);
  environ = memcpy(new_list(count), variables, count * sizeof *variables);
  unsetenv("LD_PRELOAD");
  unsetenv("LD_LIBRARY_PATH");
  /* Each of these makes a JVM print a line, and one that names a collector stops it. */
  unsetenv("JAVA_TOOL_OPTIONS");
  unsetenv("_JAVA_OPTIONS");
  setenv("LC_ALL", utf8_locale(), 1);
  /* The JVM suspends its threads with SIGUSR2 by default, and that signal is the user's. */
  setenv("_JAVA_SR_SIGNUM", "62", 1);
  /* Each further malloc arena reserves 64 MB, which counts against `ulimit -v`. */
  mallopt(M_ARENA_MAX, 2);
}
