/* A debugger's front end and its daemon, on libpmix. It prints what it learns, one fact a line.
 *
 *   tool attach PID            list the job, follow its output, feed rank 0, see it end
 *   tool direct PID PROGRAM    spawn two held ranks and a daemon on their host
 *   tool indirect COMMAND...   start a launcher, and a daemon beside each of its held ranks
 *   tool abandon COMMAND...    the same, but exit while the ranks are held
 *   tool control PID PROGRAM   send stdin and signals to two ranks; overfill a third's stdin; abandon a fourth
 *   tool stall PID             follow the job's output, and stop without reading it
 *   tool filters PID PROGRAM   debug a rank with the handlers' filters that PRRTE's debuggers use
 *   tool system PROGRAM        find the host's system server, and spawn two ranks with tagged output
 *   tool abort PID             print the server's URI, and abort its job
 *   tool daemon                list the target's ranks on this host, release them, see them end
 *   tool rank                  pass PMIx_Init, and say so
 */
#define _GNU_SOURCE
/* libpmix fixes the parameters of its callbacks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include <pmix_tool.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST(call) must(call, #call)
#define SAY(...) (printf(__VA_ARGS__), fflush(stdout))
#define MOST 64

typedef struct {
  pmix_info_t at[MOST];
  size_t count;
} infos;

typedef struct {
  pmix_status_t code, status;
  int exit_code;
  pmix_nspace_t job;
  pmix_proc_t source;
} event;

static pmix_proc_t self;
static char program[4096];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static event events[MOST];
static int event_count;

static void must(pmix_status_t status, const char *call) {
  if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
    SAY("%s: %s\n", call, PMIx_Error_string(status));
    _exit(1);
  }
}

static void add(infos *list, const char *key, const void *value, pmix_data_type_t type) {
  MUST(PMIx_Info_load(&list->at[list->count++], key, value, type));
}

static void flag(infos *list, const char *key) { add(list, key, NULL, PMIX_BOOL); }

static pmix_proc_t proc(const char *job, pmix_rank_t rank) {
  pmix_proc_t name;
  PMIX_LOAD_PROCID(&name, job, rank);
  return name;
}

/* The answers to requests are awaited as events are. */
enum { PULL_ANSWERED = PMIX_EXTERNAL_ERR_BASE, PUSH_ANSWERED = PMIX_EXTERNAL_ERR_BASE - 1 };

static void note(event news) {
  pthread_mutex_lock(&lock);
  if (event_count < MOST) events[event_count++] = news;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

/* Waits for an event about this job, or with NULL, about any. */
static event await(pmix_status_t code, const char *job) {
  pthread_mutex_lock(&lock);
  for (int i = 0;; i++) {
    while (i == event_count) pthread_cond_wait(&changed, &lock);
    if (events[i].code == code && (job == NULL || strcmp(job, events[i].job) == 0)) {
      pthread_mutex_unlock(&lock);
      return events[i];
    }
  }
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *data) {
  event news = {.code = code, .source = *source};
  for (size_t i = 0; i < count; i++) {
    if (PMIX_CHECK_KEY(&info[i], PMIX_EVENT_AFFECTED_PROC)) {
      PMIX_LOAD_NSPACE(news.job, info[i].value.data.proc->nspace);
    } else if (PMIX_CHECK_KEY(&info[i], PMIX_NSPACE)) {
      PMIX_LOAD_NSPACE(news.job, info[i].value.data.string);
    } else if (PMIX_CHECK_KEY(&info[i], PMIX_JOB_TERM_STATUS)) {
      news.status = info[i].value.data.status;
    } else if (PMIX_CHECK_KEY(&info[i], PMIX_EXIT_CODE)) {
      news.exit_code = info[i].value.data.integer;
    }
  }
  note(news);
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

static void listen_for_jobs(void) {
  pmix_status_t codes[] = {PMIX_EVENT_JOB_START, PMIX_LAUNCH_COMPLETE, PMIX_READY_FOR_DEBUG,
                           PMIX_EVENT_JOB_END, PMIX_ERR_LOST_CONNECTION};
  pmix_status_t id = PMIx_Register_event_handler(codes, 5, NULL, 0, on_event, NULL, NULL);
  MUST(id < 0 ? id : PMIX_SUCCESS);
}

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *bytes, pmix_info_t info[], size_t count) {
  if (bytes->size > 0) {
    SAY("pulled %s of rank %u: %.*s", channel == PMIX_FWD_STDOUT_CHANNEL ? "stdout" : "stderr",
        source->rank, (int)bytes->size, bytes->bytes);
  }
}

static void on_pulling(pmix_status_t status, size_t id, void *data) {
  MUST(status);
  note((event){.code = PULL_ANSWERED});
}

/* libpmix 6.1.0 reports a failure here whatever the server has answered. */
static void on_pushed(pmix_status_t status, void *job) {
  event news = {.code = PUSH_ANSWERED};
  PMIX_LOAD_NSPACE(news.job, job);
  note(news);
}

static pmix_value_t *query(char *key, const char *job) {
  infos qualifiers = {0};
  if (job != NULL) add(&qualifiers, PMIX_NSPACE, job, PMIX_STRING);
  char *keys[] = {key, NULL};
  pmix_query_t question = {keys, job == NULL ? NULL : qualifiers.at, qualifiers.count};
  pmix_info_t *answers;
  size_t count;
  MUST(PMIx_Query_info(&question, 1, &answers, &count));
  return &answers[0].value;
}

/* Each row is checked against /proc, so that a wrong pid shows. */
static void list(const char *who, char *key, const char *job) {
  pmix_data_array_t *table = query(key, job)->data.darray;
  for (size_t i = 0; i < table->size; i++) {
    pmix_proc_info_t *row = (pmix_proc_info_t *)table->array + i;
    char path[64], name[32] = "gone", state = '?';
    snprintf(path, sizeof path, "/proc/%d/stat", row->pid);
    FILE *stat = fopen(path, "r");
    if (stat != NULL && fscanf(stat, "%*d (%31[^)]) %c", name, &state) != 2) exit(1);
    if (stat != NULL) fclose(stat);
    SAY("%s sees rank %u on %s: %s is %s%s\n", who, row->proc.rank, row->hostname,
        basename(row->executable_name), name, state == 'T' ? ", stopped" : "");
  }
}

static void release(pmix_proc_t target) {
  infos details = {0};
  add(&details, PMIX_EVENT_CUSTOM_RANGE, &target, PMIX_PROC);
  flag(&details, PMIX_EVENT_NON_DEFAULT);
  MUST(PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, &self, PMIX_RANGE_CUSTOM, details.at, details.count,
                         NULL, NULL));
}

static void spawn(infos *directives, char **words, int ranks, char **variables, char *job) {
  pmix_app_t app = {.cmd = words[0], .argv = words, .env = variables, .maxprocs = ranks};
  app.cwd = get_current_dir_name();
  MUST(PMIx_Spawn(directives->at, directives->count, &app, 1, job));
}

static void watched(infos *directives) {
  flag(directives, PMIX_FWD_STDOUT);
  flag(directives, PMIX_FWD_STDERR);
  flag(directives, PMIX_NOTIFY_JOB_EVENTS);
}

static void spawn_daemons(const char *target, const char *density, char *job) {
  infos directives = {0};
  pmix_proc_t ranks = proc(target, PMIX_RANK_WILDCARD);
  uint16_t one = 1;
  watched(&directives);
  flag(&directives, PMIX_DEBUGGER_DAEMONS);
  add(&directives, PMIX_DEBUG_TARGET, &ranks, PMIX_PROC);
  add(&directives, density, &one, PMIX_UINT16);
  spawn(&directives, (char *[]){program, "daemon", NULL}, 0, NULL, job);
}

static void connect_to(const char *pid_text) {
  infos directives = {0};
  pid_t pid = atoi(pid_text);
  add(&directives, PMIX_SERVER_PIDINFO, &pid, PMIX_PID);
  MUST(PMIx_tool_init(&self, directives.at, directives.count));
  listen_for_jobs();
}

static void pull(const char *job) {
  pmix_proc_t all = proc(job, PMIX_RANK_WILDCARD);
  MUST(PMIx_IOF_pull(&all, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL | PMIX_FWD_STDERR_CHANNEL, on_output,
                     on_pulling, NULL));
  await(PULL_ANSWERED, NULL);
}

/* With no text, it ends the input. libpmix 5.0.8 hangs in the blocking form of this call. */
static void push(const char *job, pmix_rank_t rank, char *text) {
  /* libpmix reads all of these later. */
  struct {
    pmix_proc_t target;
    pmix_byte_object_t bytes;
    infos directives;
  } *kept = calloc(1, sizeof *kept);
  kept->target = proc(job, rank);
  kept->bytes = (pmix_byte_object_t){text, strlen(text)};
  if (*text == 0) flag(&kept->directives, PMIX_IOF_COMPLETE);
  MUST(PMIx_IOF_push(&kept->target, 1, &kept->bytes, *text == 0 ? kept->directives.at : NULL,
                     kept->directives.count, on_pushed, kept->target.nspace));
}

/* The key is a flag, unless a signal is given. */
static pmix_status_t control(const char *job, pmix_rank_t rank, const char *key, int signal) {
  infos directives = {0};
  pmix_proc_t target = proc(job, rank);
  add(&directives, key, signal == 0 ? NULL : &signal, signal == 0 ? PMIX_BOOL : PMIX_INT);
  pmix_info_t *results;
  size_t count;
  return PMIx_Job_control(&target, 1, directives.at, directives.count, &results, &count);
}

static void attach(const char *pid) {
  connect_to(pid);
  char *job = query(PMIX_QUERY_NAMESPACES, NULL)->data.string;
  SAY("jobs: %s\n", job);
  list("tool", PMIX_QUERY_PROC_TABLE, job);
  pull(job);
  push(job, 0, "from the tool\n");
  SAY("job ended with %d\n", await(PMIX_EVENT_JOB_END, job).status);
}

static void stall(const char *pid) {
  connect_to(pid);
  pull(query(PMIX_QUERY_NAMESPACES, NULL)->data.string);
  raise(SIGSTOP);
}

static void control_jobs(const char *pid, char **words) {
  connect_to(pid);
  infos directives = {0};
  watched(&directives);
  add(&directives, PMIX_FWD_STDIN, &(pmix_rank_t){0}, PMIX_PROC_RANK);
  pmix_nspace_t job;
  spawn(&directives, words, 2, NULL, job);
  await(PMIX_EVENT_JOB_START, job);
  await(PMIX_LAUNCH_COMPLETE, job);
  push(job, 0, "one\n");
  push(job, PMIX_RANK_WILDCARD, "two\n");
  push(job, 0, "");
  MUST(system("await fed; await trapped"));
  SAY("rank 2: %s\n", PMIx_Error_string(control(job, 2, PMIX_JOB_CTRL_KILL, 0)));
  MUST(control(job, 1, PMIX_JOB_CTRL_PAUSE, 0));
  MUST(system("until convene ps default | grep -q '^1 .* stopped'; do :; done"));
  MUST(control(job, 1, PMIX_JOB_CTRL_RESUME, 0));
  MUST(control(job, 1, PMIX_JOB_CTRL_SIGNAL, SIGUSR1));
  SAY("signalled job exited with %d\n", await(PMIX_EVENT_JOB_END, job).exit_code);

  char *sleeper[] = {"sleep", "600", NULL};
  spawn(&directives, sleeper, 1, NULL, job);
  char *mebibyte = memset(calloc(1, (1 << 20) + 1), 'x', 1 << 20);
  for (int i = 0; i < 20; i++) push(job, 0, mebibyte);
  /* Nobody reads, so only a refusal is answered. In libpmix 6 the kill could overtake them all. */
  await(PUSH_ANSWERED, job);
  MUST(control(job, PMIX_RANK_WILDCARD, PMIX_JOB_CTRL_KILL, 0));
  SAY("flooded job exited with %d\n", await(PMIX_EVENT_JOB_END, job).exit_code);

  spawn(&directives, sleeper, 1, NULL, job);
  raise(SIGKILL);
}

static void direct(const char *pid, char **words) {
  connect_to(pid);
  infos directives = {0};
  watched(&directives);
  flag(&directives, PMIX_DEBUG_STOP_ON_EXEC);
  add(&directives, PMIX_SET_ENVAR, &(pmix_envar_t){"T_SET", "new", ':'}, PMIX_ENVAR);
  add(&directives, PMIX_ADD_ENVAR, &(pmix_envar_t){"T_KEPT", "new", ':'}, PMIX_ENVAR);
  add(&directives, PMIX_ADD_ENVAR, &(pmix_envar_t){"T_ADDED", "new", ':'}, PMIX_ENVAR);
  add(&directives, PMIX_UNSET_ENVAR, "T_UNSET", PMIX_STRING);
  add(&directives, PMIX_PREPEND_ENVAR, &(pmix_envar_t){"T_LIST", "first", ':'}, PMIX_ENVAR);
  add(&directives, PMIX_APPEND_ENVAR, &(pmix_envar_t){"T_LIST", "last", ','}, PMIX_ENVAR);
  pmix_nspace_t job, daemons;
  spawn(&directives, words, 2, NULL, job);
  await(PMIX_READY_FOR_DEBUG, job);
  list("tool", PMIX_QUERY_PROC_TABLE, job);
  spawn_daemons(job, PMIX_DEBUG_DAEMONS_PER_NODE, daemons);
  SAY("daemons ended with %d\n", await(PMIX_EVENT_JOB_END, daemons).status);
  SAY("job ended with %d\n", await(PMIX_EVENT_JOB_END, job).status);
}

static void indirect(char **words, bool stay) {
  infos role = {0}, launch = {0}, directives = {0}, waiting = {0};
  flag(&role, PMIX_TOOL_DO_NOT_CONNECT);
  flag(&role, PMIX_LAUNCHER);
  MUST(PMIx_tool_init(&self, role.at, role.count));
  pmix_value_t *uri;
  MUST(PMIx_Get(&self, PMIX_MYSERVER_URI, NULL, 0, &uri));
  char *variables[2] = {NULL, NULL};
  if (asprintf(variables, "%s=%s", PMIX_LAUNCHER_RNDZ_URI, uri->data.string) < 0) exit(1);

  flag(&launch, PMIX_DEBUG_STOP_IN_INIT);
  flag(&launch, PMIX_NOTIFY_JOB_EVENTS);
  add(&launch, PMIX_SET_ENVAR, &(pmix_envar_t){"T_SET", "new", ':'}, PMIX_ENVAR);
  add(&directives, PMIX_LAUNCH_DIRECTIVES, &(pmix_data_array_t){PMIX_INFO, launch.count, launch.at},
      PMIX_DATA_ARRAY);
  pmix_nspace_t launcher, daemons;
  spawn(&directives, words, 1, variables, launcher);
  pmix_proc_t server = proc(launcher, 0);
  flag(&waiting, PMIX_WAIT_FOR_CONNECTION);
  add(&waiting, PMIX_TIMEOUT, &(int){60}, PMIX_INT);
  MUST(PMIx_tool_set_server(&server, waiting.at, waiting.count));
  listen_for_jobs();
  SAY("releasing the launcher\n");
  release(server);

  event ready = await(PMIX_READY_FOR_DEBUG, NULL);
  list("tool", PMIX_QUERY_PROC_TABLE, ready.job);
  if (!stay) _exit(0);
  spawn_daemons(ready.job, PMIX_DEBUG_DAEMONS_PER_PROC, daemons);
  SAY("daemons ended with %d\n", await(PMIX_EVENT_JOB_END, daemons).status);
  SAY("job ended with %d\n", await(PMIX_EVENT_JOB_END, ready.job).status);
  await(PMIX_ERR_LOST_CONNECTION, NULL);
}

static void on_default_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                             size_t count, pmix_info_t results[], size_t result_count,
                             pmix_event_notification_cbfunc_fn_t done, void *data) {
  SAY("default handler: %s\n", PMIx_Error_string(code));
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

static void listen_for(pmix_status_t code, pmix_proc_t affected) {
  infos filter = {0};
  add(&filter, PMIX_EVENT_AFFECTED_PROC, &affected, PMIX_PROC);
  pmix_status_t id = PMIx_Register_event_handler(&code, 1, filter.at, filter.count, on_event, NULL, NULL);
  MUST(id < 0 ? id : PMIX_SUCCESS);
}

static void say_if_supported(char *query_key, const char *key) {
  if (strstr(query(query_key, NULL)->data.string, key) != NULL) SAY("supports %s\n", key);
}

static void filters(const char *pid, char **words) {
  infos role = {0}, directives = {0};
  add(&role, PMIX_SERVER_PIDINFO, &(pid_t){atoi(pid)}, PMIX_PID);
  MUST(PMIx_tool_init(&self, role.at, role.count));
  PMIx_Register_event_handler(NULL, 0, NULL, 0, on_default_event, NULL, NULL);
  say_if_supported(PMIX_QUERY_DEBUG_SUPPORT, PMIX_DEBUG_STOP_IN_INIT);
  say_if_supported(PMIX_QUERY_SPAWN_SUPPORT, PMIX_COSPAWN_APP);
  pmix_proc_t *servers;
  size_t count;
  MUST(PMIx_tool_get_servers(&servers, &count));
  listen_for(PMIX_READY_FOR_DEBUG, servers[0]);
  /* The end of the launch must pass this handler by, and so reach the default one. */
  listen_for(PMIX_LAUNCH_COMPLETE, proc("another-job", PMIX_RANK_WILDCARD));

  flag(&directives, PMIX_DEBUG_STOP_IN_INIT);
  add(&directives, PMIX_BINDTO, "none", PMIX_STRING);
  pmix_nspace_t job;
  spawn(&directives, words, 1, NULL, job);
  event ready = await(PMIX_READY_FOR_DEBUG, job);
  if (strcmp(ready.source.nspace, servers[0].nspace) == 0) SAY("ready, from the server\n");
  listen_for(PMIX_EVENT_JOB_END, proc(job, PMIX_RANK_WILDCARD));
  release(proc(job, PMIX_RANK_WILDCARD));
  event end = await(PMIX_EVENT_JOB_END, job);
  if (strcmp(end.source.nspace, job) == 0) SAY("ended, from rank %u of the job\n", end.source.rank);
}

static void use_system_server(char **words) {
  infos role = {0}, directives = {0};
  flag(&role, PMIX_CONNECT_TO_SYSTEM);
  MUST(PMIx_tool_init(&self, role.at, role.count));
  listen_for_jobs();
  flag(&directives, PMIX_IOF_TAG_OUTPUT);
  pmix_nspace_t job;
  spawn(&directives, words, 2, NULL, job);
  SAY("job ended with %d\n", await(PMIX_EVENT_JOB_END, job).status);
}

static void abort_job(const char *pid) {
  connect_to(pid);
  SAY("%s\n", query(PMIX_SERVER_URI, NULL)->data.string);
  pmix_proc_t job = proc(query(PMIX_QUERY_NAMESPACES, NULL)->data.string, PMIX_RANK_WILDCARD);
  MUST(PMIx_Abort(9, "enough", &job, 1));
}

static void be_daemon(void) {
  MUST(PMIx_tool_init(&self, NULL, 0));
  pmix_proc_t job = proc(self.nspace, PMIX_RANK_WILDCARD);
  pmix_value_t *target;
  MUST(PMIx_Get(&job, PMIX_DEBUG_TARGET, NULL, 0, &target));
  listen_for_jobs();
  pmix_proc_t ranks = *target->data.proc;
  list("daemon", PMIX_QUERY_LOCAL_PROC_TABLE, ranks.nspace);
  MUST(PMIx_Fence(&job, 1, NULL, 0));
  if (self.rank == 0) release(ranks);
  await(PMIX_EVENT_JOB_END, ranks.nspace);
  SAY("daemon %u is done\n", self.rank);
}

int main(int argc, char **argv) {
  if (argc < 2 || realpath("/proc/self/exe", program) == NULL) return 2;
  if (strcmp(argv[1], "rank") == 0) {
    MUST(PMIx_Init(&self, NULL, 0));
    SAY("rank %u is past init with T_SET=%s\n", self.rank, getenv("T_SET"));
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
  } else if (strcmp(argv[1], "daemon") == 0) {
    be_daemon();
  } else if (strcmp(argv[1], "attach") == 0) {
    attach(argv[2]);
  } else if (strcmp(argv[1], "filters") == 0) {
    filters(argv[2], argv + 3);
  } else if (strcmp(argv[1], "system") == 0) {
    use_system_server(argv + 2);
  } else if (strcmp(argv[1], "abort") == 0) {
    abort_job(argv[2]);
  } else if (strcmp(argv[1], "stall") == 0) {
    stall(argv[2]);
  } else if (strcmp(argv[1], "control") == 0) {
    control_jobs(argv[2], argv + 3);
  } else if (strcmp(argv[1], "direct") == 0) {
    direct(argv[2], argv + 3);
  } else {
    indirect(argv + 2, strcmp(argv[1], "indirect") == 0);
  }
  PMIx_tool_finalize();
  return 0;
}
