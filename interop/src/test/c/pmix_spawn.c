/*
 * pmix_spawn SPAWN [then SPAWN]...: makes each spawn, and prints its status.
 *
 * A SPAWN is APP [+ APP]..., and an APP is [SETTING]... RANKS PROGRAM [ARGUMENT]... A setting is
 * KEY=TEXT for the app, job:KEY=TEXT for the job, env:NAME=VALUE or cwd:PATH. A key that ends in ! is
 * required. Between spawns, `await FILE` keeps step with the test.
 */
#include "pmix_rank.h"

#include <ctype.h>

enum { MAX = 16 };

static void load(pmix_info_t *info, char *setting) {
  char *key = strsep(&setting, "="), *mark = strchr(key, '!');
  if (mark) *mark = 0;
  *info = (pmix_info_t){.flags = mark ? PMIX_INFO_REQD : 0, .value = TEXT(setting)};
  snprintf(info->key, sizeof info->key, "%s", key);
  if (strncmp(key, "pmix.envar.", 11) == 0 && strchr(setting, '=')) {
    char *name = strsep(&setting, "=");
    info->value = (pmix_value_t){PMIX_ENVAR, {.envar = {name, setting, ':'}}};
  }
}

static bool is(const char *word, const char *wanted) { return word && strcmp(word, wanted) == 0; }

static char **spawn(char **word) {
  pmix_app_t apps[MAX] = {0};
  pmix_info_t job[MAX];
  size_t app_count = 0, job_count = 0;
  do {
    pmix_app_t *app = &apps[app_count++];
    char **env = app->env = calloc(MAX, sizeof *env), **argv = app->argv = calloc(MAX, sizeof *argv);
    pmix_info_t *infos = calloc(MAX, sizeof *infos);
    for (; !isdigit(**word) && **word != '-'; word++) {
      if (strncmp(*word, "env:", 4) == 0) *env++ = *word + 4;
      else if (strncmp(*word, "cwd:", 4) == 0) app->cwd = *word + 4;
      else if (strncmp(*word, "job:", 4) == 0) load(&job[job_count++], *word + 4);
      else load(&infos[app->ninfo++], *word);
    }
    app->info = app->ninfo ? infos : NULL;
    app->maxprocs = atoi(*word++);
    app->cmd = *word;
    while (*word && !is(*word, "+") && !is(*word, "then")) *argv++ = *word++;
  } while (is(*word, "+") && word++);
  pmix_nspace_t name;
  printf("spawn: %d\n", PMIx_Spawn(job_count ? job : NULL, job_count, apps, app_count, name));
  fflush(stdout);
  return word;
}

int main(int argc, char **argv) {
  CHECK(argc > 2);
  OK(PMIx_Init(&self, NULL, 0));
  for (char **word = argv + 1; *word && self.rank == 0; word += is(*word, "then")) {
    if (is(*word, "await")) await_file(word[1]), word += 2;
    else word = spawn(word);
  }
  return PMIx_Finalize(NULL, 0);
}
