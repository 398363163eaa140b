/*
 * pmix_spawn SPAWN [then SPAWN]...: makes each spawn, and prints its status.
 *
 * A SPAWN is APP [+ APP]..., and an APP is [SETTING]... RANKS PROGRAM [ARGUMENT]... A setting is
 * KEY=TEXT for the app, job:KEY=TEXT for the job, env:NAME=VALUE or cwd:PATH. A key that ends in ! is
 * required. The text `true` is a flag, `#N` a number, and `@RANK` a list with that rank of this job.
 *
 * In place of a SPAWN there may be:
 *   await FILE   keep step with the test
 *   defaults     register a default handler, which prints each event that it gets
 *   kill         kill the latest child by job control
 *   end          wait for the event of the latest child's end, and print its form
 */
#include "pmix_rank.h"

#include <ctype.h>

enum { MAX = 16 };

static pmix_proc_t child = {.rank = PMIX_RANK_WILDCARD};
static answer_t child_ended;

static bool is(const char *word, const char *wanted) { return word && strcmp(word, wanted) == 0; }

static void load(pmix_info_t *info, char *setting) {
  char *key = strsep(&setting, "="), *mark = strchr(key, '!');
  if (mark) *mark = 0;
  *info = (pmix_info_t){.flags = mark ? PMIX_INFO_REQD : 0, .value = TEXT(setting)};
  snprintf(info->key, sizeof info->key, "%s", key);
  if (strncmp(key, "pmix.envar.", 11) == 0 && strchr(setting, '=')) {
    char *name = strsep(&setting, "=");
    info->value = (pmix_value_t){PMIX_ENVAR, {.envar = {name, setting, ':'}}};
  } else if (is(setting, "true")) {
    info->value = (pmix_value_t){PMIX_BOOL, {.flag = true}};
  } else if (*setting == '#') {
    info->value = UINT16(atoi(setting + 1));
  } else if (*setting == '@') {
    pmix_data_array_t *procs = malloc(sizeof *procs);
    *procs = (pmix_data_array_t){PMIX_PROC, 1, peer(atoi(setting + 1))};
    info->value = (pmix_value_t){PMIX_DATA_ARRAY, {.darray = procs}};
  }
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *data) {
  (void)id, (void)results, (void)result_count;
  answer_t *awaited = NULL;
  pmix_status_t status = 1;
  for (size_t i = 0; i < count; i++) {
    if (is(info[i].key, PMIX_EVENT_RETURN_OBJECT)) awaited = info[i].value.data.ptr;
    if (is(info[i].key, PMIX_JOB_TERM_STATUS)) status = info[i].value.data.status;
  }
  if (awaited == NULL) printf("default handler: %d\n", code);
  else printf("end: %d from rank %d of %s\n", status, source->rank, is(source->nspace, child.nspace) ? "the child" : source->nspace);
  fflush(stdout);
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
  if (awaited != NULL) on_done(status, awaited);
}

static void await_end(void) {
  pmix_status_t code = PMIX_EVENT_JOB_END;
  pmix_info_t filter[] = {{.key = PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, {.proc = &child}}},
                          {.key = PMIX_EVENT_RETURN_OBJECT, .value = {PMIX_POINTER, {.ptr = &child_ended}}}};
  child_ended.came = false;
  CHECK(PMIx_Register_event_handler(&code, 1, filter, 2, on_event, NULL, NULL) >= 0);
  await(&child_ended);
}

static void kill_child(void) {
  pmix_info_t *results;
  size_t count;
  OK(PMIx_Job_control(&child, 1, &FLAG(PMIX_JOB_CTRL_KILL), 1, &results, &count));
}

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
  printf("spawn: %d\n", PMIx_Spawn(job_count ? job : NULL, job_count, apps, app_count, child.nspace));
  fflush(stdout);
  return word;
}

int main(int argc, char **argv) {
  CHECK(argc > 2);
  OK(PMIx_Init(&self, NULL, 0));
  for (char **word = argv + 1; *word && self.rank == 0; word += is(*word, "then")) {
    if (is(*word, "await")) await_file(word[1]), word += 2;
    else if (is(*word, "defaults")) word += PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL) >= 0;
    else if (is(*word, "kill")) kill_child(), word++;
    else if (is(*word, "end")) await_end(), word++;
    else word = spawn(word);
  }
  return PMIx_Finalize(NULL, 0);
}
