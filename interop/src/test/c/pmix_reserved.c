/*
 * Checks reserved keys and queries. Each argument is a scenario. Most need four ranks, of which the
 * first two are one program in the process set "team", and the last two are another in no set.
 */
#include "pmix_rank.h"

#include <sys/sysinfo.h>

#define NAME(name, text) ((pmix_info_t){.key = name, .value = TEXT(text)})
#define NUMBER(name, n) ((pmix_info_t){.key = name, .value = UINT32(n)})
#define LIST(...) (pmix_info_t[]){__VA_ARGS__}, sizeof((pmix_info_t[]){__VA_ARGS__}) / sizeof(pmix_info_t)
#define EXPECT_TEXT(wanted, text) \
  if (strcmp(wanted, text) != 0) FAIL("%s is '%s', not '%s'", #text, text, wanted)
#define JOB PMIX_RANK_WILDCARD

static char *program, *command_line;

static pmix_value_t *get_with(pmix_rank_t rank, const char *key, pmix_info_t *directives, size_t count) {
  pmix_value_t *got;
  pmix_status_t status = PMIx_Get(peer(rank), key, directives, count, &got);
  if (status != PMIX_SUCCESS) FAIL("'%s' of rank %d: %s", key, rank, PMIx_Error_string(status));
  expand(got);
  return got;
}

static pmix_value_t *get(pmix_rank_t rank, const char *key) { return get_with(rank, key, NULL, 0); }
static char *host_of(pmix_rank_t rank) { return get(rank, PMIX_HOSTNAME)->data.string; }
static bool on_one_host(void) { return strcmp(host_of(0), host_of(last)) == 0; }

static void expect_ranks(pmix_value_t *procs, pmix_rank_t first, size_t count) {
  CHECK(procs->type == PMIX_DATA_ARRAY && procs->data.darray->type == PMIX_PROC);
  EXPECT(count, procs->data.darray->size);
  for (size_t i = 0; i < count; i++) {
    pmix_proc_t *proc = (pmix_proc_t *)procs->data.darray->array + i;
    EXPECT_TEXT(self.nspace, proc->nspace);
    EXPECT(first + i, proc->rank);
  }
}

static void hosts(void) {
  size_t each = on_one_host() ? 4 : 2;
  pmix_rank_t first = self.rank / each * each, other = last - self.rank;
  /* The other host is first, so that its answer could be mistaken for this one's. */
  pmix_value_t *far =
      get_with(PMIX_RANK_UNDEF, PMIX_LOCAL_PROCS, LIST(FLAG(PMIX_NODE_INFO), NAME(PMIX_HOSTNAME, host_of(other))));
  expect_ranks(far, other / each * each, each);
  expect_ranks(get(JOB, PMIX_LOCAL_PROCS), first, each);
  expect_ranks(get(self.rank, PMIX_LOCAL_PROCS), first, each);
  CHECK(strstr(get(JOB, PMIX_HOSTNAME_ALIASES)->data.string, "localhost"));
  struct sysinfo system;
  OK(sysinfo(&system));
  expect_value(JOB, PMIX_AVAIL_PHYS_MEMORY, (pmix_value_t){PMIX_UINT64, {.uint64 = system.totalram * system.mem_unit}});
  pmix_value_t *none;
  EXPECT(PMIX_ERR_NOT_FOUND, PMIx_Get(peer(PMIX_RANK_UNDEF), PMIX_LOCAL_PROCS,
                                      LIST(FLAG(PMIX_NODE_INFO), NAME(PMIX_HOSTNAME, "127.0.0.9")), &none));
  CHECK(strstr(get(JOB, PMIX_HWLOC_XML_V2)->data.string, "type=\"PU\""));
  CHECK(strstr(get(JOB, PMIX_LOCAL_TOPO)->data.string, "type=\"PU\""));
  fence();
}

static answer_t defined;

static void on_definition(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t infos,
                          pmix_info_t results[], size_t count, pmix_event_notification_cbfunc_fn_t done, void *data) {
  (void)id, (void)source, (void)results, (void)count;
  for (size_t i = 0; i < infos; i++) {
    if (strcmp(info[i].key, PMIX_PSET_NAME) == 0) strcpy(defined.text, info[i].value.data.string);
    if (strcmp(info[i].key, PMIX_PSET_MEMBERS) == 0) expect_ranks(&info[i].value, 0, 2);
  }
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
  on_done(code, &defined);
}

static void programs(void) {
  expect_value(JOB, PMIX_APP_ARGV, TEXT(command_line));
  expect_value(JOB, PMIX_WDIR, TEXT(getcwd(NULL, 0)));
  pmix_info_t first[] = {FLAG(PMIX_APP_INFO), NUMBER(PMIX_APPNUM, 0)};
  EXPECT_TEXT(command_line, get_with(PMIX_RANK_UNDEF, PMIX_APP_ARGV, first, 2)->data.string);
  expect_ranks(get_with(PMIX_RANK_UNDEF, PMIX_PSET_MEMBERS, first, 2), 0, 2);
  expect_value(1, PMIX_PSET_NAMES, TEXT("team"));
  EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(2), PMIX_PSET_NAMES, NULL));
  CHECK(PMIx_Register_event_handler(&(pmix_status_t){PMIX_PROCESS_SET_DEFINE}, 1, NULL, 0, on_definition, NULL, NULL) >= 0);
  EXPECT(PMIX_PROCESS_SET_DEFINE, await(&defined));
  EXPECT_TEXT("team", defined.text);
  fence();
}

static void ranks(void) {
  put(PMIX_GLOBAL, "pid", (pmix_value_t){PMIX_PID, {.pid = getpid()}});
  OK(PMIx_Commit());
  fence();
  for (pmix_rank_t rank = 0; rank < size; rank++) {
    expect_value(rank, PMIX_PROC_PID, *get(rank, "pid"));
    expect_value(rank, PMIX_REINCARNATION, UINT32(0));
  }
  char *own = get(self.rank, PMIX_PROCDIR)->data.string, *jobs = get(JOB, PMIX_NSDIR)->data.string;
  CHECK(strncmp(own, jobs, strlen(jobs)) == 0);
  CHECK(openat(open(own, O_DIRECTORY), "file", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0);
  fence();
}

static pmix_value_t *ask(char *key, pmix_info_t *qualifiers, size_t count) {
  pmix_query_t query = {(char *[]){key, NULL}, qualifiers, count};
  pmix_info_t *answers;
  size_t answered;
  return PMIx_Query_info(&query, 1, &answers, &answered) == PMIX_SUCCESS ? &answers[0].value : NULL;
}

/* libpmix 4 would answer a second query from its cache. */
static pmix_value_t *ask_anew(char *key) { return ask(key, LIST(FLAG(PMIX_QUERY_REFRESH_CACHE))); }
static pmix_info_t *entries(pmix_value_t *array) { return array->data.darray->array; }

static void queries(void) {
  pmix_info_t *results;
  size_t count;
  if (self.rank >= 2) OK(PMIx_Group_construct("pair", (pmix_proc_t[]){*peer(2), *peer(3)}, 2, NULL, 0, &results, &count));
  fence();
  EXPECT(1, ask_anew(PMIX_QUERY_NUM_GROUPS)->data.size);
  EXPECT_TEXT("pair", ask_anew(PMIX_QUERY_GROUP_NAMES)->data.string);
  expect_ranks(ask(PMIX_QUERY_GROUP_MEMBERSHIP, LIST(FLAG(PMIX_QUERY_REFRESH_CACHE), NAME(PMIX_GROUP_ID, "pair"))), 2, 2);
  CHECK(!ask(PMIX_QUERY_GROUP_MEMBERSHIP, LIST(FLAG(PMIX_QUERY_REFRESH_CACHE), NAME(PMIX_GROUP_ID, "none"))));
  fence();
  if (self.rank >= 2) OK(PMIx_Group_destruct("pair", NULL, 0));
  fence();
  EXPECT(0, ask_anew(PMIX_QUERY_NUM_GROUPS)->data.size);

  pmix_value_t *job = &entries(ask_anew(PMIX_QUERY_NAMESPACE_INFO))[0].value;
  EXPECT(3 + size, job->data.darray->size);
  EXPECT_TEXT(self.nspace, entries(job)[0].value.data.string);
  EXPECT_TEXT(command_line, entries(job)[1].value.data.string);
  EXPECT_TEXT(host_of(last), entries(&entries(job)[3 + last].value)[1].value.data.string);

  /* The rank's own host answers one key, and the launcher the other. */
  pmix_query_t both = {(char *[]){PMIX_PROC_URI, PMIX_QUERY_NAMESPACES, NULL}, LIST(FLAG(PMIX_QUERY_REFRESH_CACHE))};
  OK(PMIx_Query_info(&both, 1, &results, &count));
  EXPECT(2, count);
  EXPECT_TEXT(getenv("PMIX_SERVER_URI41"), results[0].value.data.string);
  EXPECT_TEXT(self.nspace, results[1].value.data.string);
  fence();
}

/* Rank 0 spawns two jobs on the last rank's host. The first runs until the second has started. */
static void family(void) {
  for (int i = 0; self.rank == 0 && i < 2; i++) {
    pmix_info_t where = NAME(PMIX_HOST, host_of(last));
    char *argv[] = {program, i == 0 ? "first-child" : "second-child", NULL};
    pmix_app_t app = {.cmd = program, .argv = argv, .maxprocs = 2, .info = &where, .ninfo = 1};
    pmix_nspace_t child;
    OK(PMIx_Spawn(NULL, 0, &app, 1, child));
  }
  await_file("second-child-0");
  await_file("second-child-1");
}

static void child(int earlier) {
  uint32_t node = get(self.rank, PMIX_NODEID)->data.uint32;
  uint32_t others = (node == 0 ? 4 : 2) + earlier;
  EXPECT(strcmp(host, "host2") == 0, node);
  expect_value(JOB, PMIX_NPROC_OFFSET, RANK(4 + earlier));
  expect_value(self.rank, PMIX_GLOBAL_RANK, RANK(4 + earlier + self.rank));
  expect_value(self.rank, PMIX_LOCAL_RANK, UINT16(self.rank));
  expect_value(self.rank, PMIX_NODE_RANK, UINT16(others + self.rank));
  EXPECT(others + self.rank, atoi(getenv("OMPI_COMM_WORLD_NODE_RANK")));
  expect_value(JOB, PMIX_NODE_SIZE, UINT32(others + 2));
  if (earlier > 0) {
    EXPECT(others + 2, get(JOB, PMIX_LOCAL_PROCS)->data.darray->size);
    touch(named("second-child", self.rank));
  }
  await_file("second-child-0");
  await_file("second-child-1");
}

static void first_child(void) { child(0); }
static void second_child(void) { child(2); }

static void commit(void) {
  put(PMIX_GLOBAL, "address", TEXT("here"));
  OK(PMIx_Commit());
}

/* The calls of MPICH's start, on the second host of a job whose first has 2,048 ranks. Rank 1 commits. */
static void large(void) {
  EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(self.rank), PMIX_PARENT_ID, NULL));
  EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(0), PMIX_FABRIC_COORDINATES, NULL));
  expect_value(JOB, PMIX_ANL_MAP, TEXT("(vector,(0,1,2048),(1,1,3))"));
  pmix_proc_t *peers;
  size_t count;
  OK(PMIx_Resolve_peers("host1", self.nspace, &peers, &count));
  EXPECT(2048, count);
  EXPECT(2047, peers[2047].rank);
  expect_value(JOB, PMIX_LOCAL_PEERS, TEXT("2048,2049,2050"));
  expect_value(1, "address", TEXT("here"));
  EXPECT_TEXT("host1", host_of(1));
}

/* Rank 0 finalizes and exits, and enters no fence. */
static void deserted(void) {
  if (self.rank > 0) CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
}

int main(int argc, char **argv) {
  program = command_line = argv[0];
  for (int i = 1; i < argc; i++) CHECK(asprintf(&command_line, "%s %s", command_line, argv[i]) > 0);
  static const scenario_t scenarios[] = {
      {"hosts", hosts},
      {"programs", programs},
      {"ranks", ranks},
      {"queries", queries},
      {"family", family},
      {"first-child", first_child},
      {"second-child", second_child},
      {"commit", commit},
      {"large", large},
      {"deserted", deserted},
      {NULL, NULL},
  };
  return play(scenarios, argc, argv);
}
