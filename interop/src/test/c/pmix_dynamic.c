/*
 * pmix_dynamic SCENARIO...: plays scenarios of names, connects, groups and events on libpmix, and
 * checks every answer. It needs four ranks, of which 0 and 1 share a host, and so do 2 and 3.
 */
#include "pmix_rank.h"

#include <signal.h>

#define NAME(name, text) ((pmix_info_t){.key = name, .value = TEXT(text)})
#define RANGE(n) ((pmix_info_t){.key = PMIX_RANGE, .value = {PMIX_DATA_RANGE, {.range = (n)}}})
#define LASTING(n) ((pmix_info_t){.key = PMIX_PERSISTENCE, .value = {PMIX_PERSIST, {.persist = (n)}}})
#define LIST(...) (pmix_info_t[]){__VA_ARGS__}, sizeof((pmix_info_t[]){__VA_ARGS__}) / sizeof(pmix_info_t)

static char *program;

static pmix_value_t *get(const pmix_proc_t *owner, const char *key) {
  pmix_value_t *value;
  pmix_status_t status = PMIx_Get(owner, key, NULL, 0, &value);
  if (status != PMIX_SUCCESS) FAIL("'%s' of %s.%d: %s", key, owner->nspace, owner->rank, PMIx_Error_string(status));
  return value;
}

static char *host_of(pmix_rank_t rank) { return get(peer(rank), PMIX_HOSTNAME)->data.string; }
static bool is_near(pmix_rank_t rank) { return strcmp(host_of(rank), host_of(self.rank)) == 0; }

static pmix_proc_t spawn(char *scenario, int ranks) {
  pmix_proc_t child = {.rank = PMIX_RANK_WILDCARD};
  pmix_app_t app = {.cmd = program, .argv = (char *[]){program, scenario, NULL}, .maxprocs = ranks};
  OK(PMIx_Spawn(NULL, 0, &app, 1, child.nspace));
  return child;
}

static pmix_pdata_t found;

static pmix_status_t look_up(const char *name, pmix_info_t *directives, size_t count) {
  found = (pmix_pdata_t){0};
  strcpy(found.key, name);
  return PMIx_Lookup(&found, 1, directives, count);
}

static bool is_published(const char *name) {
  pmix_status_t status = look_up(name, NULL, 0);
  CHECK(status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND);
  return status == PMIX_SUCCESS;
}

static void names(void) {
  /* The lookup that times out also gives the others time to start waiting. */
  if (self.rank == last) {
    EXPECT(PMIX_ERR_TIMEOUT, look_up("port", LIST(FLAG(PMIX_WAIT), SECONDS(1))));
    OK(PMIx_Publish(LIST(NAME("port", "here"), NAME("other", "there"))));
  }
  OK(look_up("port", LIST(FLAG(PMIX_WAIT))));
  CHECK(found.proc.rank == last && !strcmp(found.proc.nspace, self.nspace) && !strcmp(found.value.data.string, "here"));
  EXPECT(PMIX_ERR_DUPLICATE_KEY, PMIx_Publish(LIST(NAME("fresh", "x"), NAME("port", "again"))));
  CHECK(!is_published("fresh"));
  pmix_pdata_t both[] = {{.key = "other"}, {.key = "port"}};
  OK(PMIx_Lookup(both, 2, NULL, 0));
  CHECK(!strcmp(both[0].value.data.string, "there") && !strcmp(both[1].value.data.string, "here"));
  fence();
  if (self.rank == last) OK(PMIx_Unpublish((char *[]){"port", NULL}, NULL, 0));
  fence();
  CHECK(!is_published("port") && is_published("other"));
  fence();
  if (self.rank == last) OK(PMIx_Unpublish(NULL, NULL, 0));
  fence();
  CHECK(!is_published("other"));
}

static void name_ranges(void) {
  if (self.rank == 0) {
    OK(PMIx_Publish(LIST(NAME("mine", "x"), RANGE(PMIX_RANGE_PROC_LOCAL))));
    OK(PMIx_Publish(LIST(NAME("near", "x"), RANGE(PMIX_RANGE_LOCAL))));
    OK(PMIx_Publish(LIST(NAME("ours", "x"), RANGE(PMIX_RANGE_NAMESPACE))));
    OK(PMIx_Publish(LIST(NAME("all", "x"), RANGE(PMIX_RANGE_GLOBAL))));
  }
  fence();
  EXPECT(self.rank == 0, is_published("mine"));
  EXPECT(is_near(0), is_published("near"));
  CHECK(is_published("ours") && is_published("all"));
  EXPECT(self.rank == 0 ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, look_up("all", LIST(RANGE(PMIX_RANGE_PROC_LOCAL))));
  if (self.rank == 0) {
    spawn("stranger", 1);
    OK(look_up("stranger", LIST(FLAG(PMIX_WAIT))));
  }
  fence();
}

static void stranger(void) {
  CHECK(is_published("all") && !is_published("ours"));
  OK(PMIx_Publish(LIST(NAME("stranger", "x"), LASTING(PMIX_PERSIST_SESSION))));
}

static void persistence(void) {
  if (self.rank == 0) {
    spawn("publishers", 2);
    OK(look_up("session", LIST(FLAG(PMIX_WAIT))));
    CHECK(is_published("once") && !is_published("once") && is_published("process"));
    touch("leave-0");
    while (is_published("process")) usleep(2000);
    CHECK(is_published("job"));
    touch("leave-1");
    while (is_published("job")) usleep(2000);
    CHECK(is_published("session"));
  }
  fence();
}

static void publishers(void) {
  if (self.rank == 0) {
    OK(PMIx_Publish(LIST(NAME("once", "x"), LASTING(PMIX_PERSIST_FIRST_READ))));
    OK(PMIx_Publish(LIST(NAME("process", "x"), LASTING(PMIX_PERSIST_PROC))));
    OK(PMIx_Publish(LIST(NAME("job", "x"), LASTING(PMIX_PERSIST_APP))));
    OK(PMIx_Publish(LIST(NAME("session", "x"), LASTING(PMIX_PERSIST_SESSION))));
  }
  await_file(named("leave", self.rank));
}

/* For one rank. A value passes through a job of MPICH and a job of libpmi2, and comes back. */
static void protocols(void) {
  OK(PMIx_Publish(LIST(NAME("by-pmix", "baton"))));
  touch("pmix-published");
  OK(look_up("by-pmi1", LIST(FLAG(PMIX_WAIT))));
  touch("pmi1-published");
  OK(look_up("by-pmi2", LIST(FLAG(PMIX_WAIT))));
  CHECK(strcmp(found.value.data.string, "baton") == 0);
  touch("relayed");
}

/* Each side names itself first, as Open MPI 4 does. */
static void meet(pmix_proc_t other, uint32_t other_size) {
  pmix_proc_t both[] = {*peer(PMIX_RANK_WILDCARD), other};
  put(PMIX_GLOBAL, "card", TEXT(named(self.nspace, self.rank)));
  OK(PMIx_Commit());
  OK(PMIx_Connect(both, 2, NULL, 0));
  EXPECT(other_size, get(&other, PMIX_JOB_SIZE)->data.uint32);
  for (other.rank = 0; other.rank < other_size; other.rank++) {
    CHECK(strcmp(get(&other, "card")->data.string, named(other.nspace, other.rank)) == 0);
  }
  OK(PMIx_Disconnect(both, 2, NULL, 0));
}

static void connects(void) {
  if (self.rank == 2) OK(PMIx_Publish(LIST(NAME("child", spawn("child", 2).nspace))));
  OK(look_up("child", LIST(FLAG(PMIX_WAIT))));
  pmix_proc_t child = {.rank = PMIX_RANK_WILDCARD};
  strcpy(child.nspace, found.value.data.string);
  meet(child, 2);
  pmix_proc_t nobody[] = {self, {"no-such-job", 0}};
  EXPECT(PMIX_ERR_NOT_FOUND, PMIx_Connect(nobody, 2, NULL, 0));
}

static void child(void) {
  CHECK(get(peer(PMIX_RANK_WILDCARD), PMIX_SPAWNED)->data.flag);
  pmix_proc_t parent = *get(&self, PMIX_PARENT_ID)->data.proc;
  EXPECT(2, parent.rank);
  parent.rank = PMIX_RANK_WILDCARD;
  meet(parent, 4);
}

/* As Open MPI does, each member brings a number of its own, for the others to get. */
static size_t construct(const char *name, pmix_proc_t *members, size_t count) {
  pmix_info_t own = {"pmix.grp.lclid", 0, {PMIX_SIZE, {.size = 100 * count + self.rank}}};
  pmix_data_array_t brought = {PMIX_INFO, 1, &own};
  pmix_info_t directives[] = {FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID), {"pmix.grp.info", 0, {PMIX_DATA_ARRAY, {.darray = &brought}}}};
  pmix_info_t *results;
  size_t result_count;
  OK(PMIx_Group_construct(name, members, count, directives, 2, &results, &result_count));
  for (size_t i = 0; i < result_count; i++) {
    if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0) return results[i].value.data.size;
  }
  FAIL("the group %s has no context id", name);
}

static size_t brought_by(pmix_rank_t rank, size_t context) {
  enum { QUALIFIER = 8 };
  pmix_value_t *value;
  OK(PMIx_Get(peer(rank), "pmix.grp.lclid", LIST({PMIX_GROUP_CONTEXT_ID, QUALIFIER, {PMIX_SIZE, {.size = context}}}), &value));
  return value->data.size;
}

static void groups(void) {
  pmix_proc_t pair[] = {*peer(self.rank % 2), *peer(self.rank % 2 + 2)};
  size_t half = construct(named("half", self.rank % 2), pair, 2);
  size_t whole = construct("whole", peer(PMIX_RANK_WILDCARD), 1);
  /* Qualifiers came with release 5. No other get has fetched the values of that rank yet. */
  if (!strstr(PMIx_Get_version(), "OpenPMIx 4.")) {
    EXPECT(200 + (self.rank ^ 2), brought_by(self.rank ^ 2, half));
    EXPECT(100 + (self.rank ^ 2), brought_by(self.rank ^ 2, whole));
  }
  put(PMIX_GLOBAL, "half", UINT32(half));
  put(PMIX_GLOBAL, "whole", UINT32(whole));
  OK(PMIx_Commit());
  for (pmix_rank_t rank = 0; rank < size; rank++) {
    EXPECT(rank % 2 == self.rank % 2, get(peer(rank), "half")->data.uint32 == half);
    EXPECT(whole, get(peer(rank), "whole")->data.uint32);
  }
  CHECK(half != whole);
  OK(PMIx_Group_destruct(named("half", self.rank % 2), NULL, 0));
  OK(PMIx_Group_destruct("whole", NULL, 0));
  CHECK(construct("whole", peer(PMIX_RANK_WILDCARD), 1) != whole);
  OK(PMIx_Group_destruct("whole", NULL, 0));
}

enum { TO_JOB = 1001, TO_HOST, TO_LIST, KEPT, UNKEPT, UNHEARD, LAST, DEATH, CODES };

static atomic_int heard[CODES], sources[CODES];

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t infos,
                     pmix_info_t results[], size_t count, pmix_event_notification_cbfunc_fn_t done, void *data) {
  (void)id, (void)results, (void)count;
  bool whole = false;
  for (size_t i = 0; i < infos; i++) {
    if (!strcmp(info[i].key, "note")) whole = !strcmp(info[i].value.data.string, "hello");
    if (!strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC)) whole = info[i].value.data.proc->rank == last;
  }
  CHECK(whole);
  sources[code < 0 ? DEATH : code] = source->rank;
  heard[code < 0 ? DEATH : code]++;
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

static size_t listen_for(pmix_status_t code) {
  pmix_status_t id = PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL);
  CHECK(id >= 0);
  return id;
}

static void notify(pmix_status_t code, pmix_data_range_t range, pmix_info_t extra) {
  answer_t answer = {0};
  pmix_info_t details[] = {NAME("note", "hello"), extra};
  OK(PMIx_Notify_event(code, &self, range, memcpy(malloc(sizeof details), details, sizeof details), 2, on_done, &answer));
  OK(await(&answer));
}

static void await_event(int code) { while (!heard[code]) usleep(2000); }

/* Events keep their order, so one that has not come before LAST will not come. Rank 0 raises them all. */
static void events(void) {
  pmix_info_t plain = FLAG("plain");
  pmix_data_array_t third = {PMIX_PROC, 1, peer(3)};
  listen_for(TO_JOB), listen_for(TO_HOST), listen_for(TO_LIST), listen_for(LAST);
  OK(PMIx_Deregister_event_handler(listen_for(UNHEARD), NULL, NULL));
  fence();
  if (self.rank == 0) {
    notify(TO_JOB, PMIX_RANGE_NAMESPACE, plain);
    notify(TO_HOST, PMIX_RANGE_LOCAL, plain);
    notify(TO_LIST, PMIX_RANGE_CUSTOM, (pmix_info_t){PMIX_EVENT_CUSTOM_RANGE, 0, {PMIX_DATA_ARRAY, {.darray = &third}}});
    notify(UNKEPT, PMIX_RANGE_SESSION, FLAG(PMIX_EVENT_DO_NOT_CACHE));
    notify(KEPT, PMIX_RANGE_SESSION, plain);
    notify(UNHEARD, PMIX_RANGE_SESSION, plain);
    notify(LAST, PMIX_RANGE_GLOBAL, plain);
  } else {
    await_event(LAST);
    listen_for(UNKEPT), listen_for(KEPT);
    await_event(KEPT);
    CHECK(heard[TO_JOB] == 1 && sources[TO_JOB] == 0 && heard[KEPT] == 1 && !heard[UNKEPT] && !heard[UNHEARD]);
    EXPECT(is_near(0), heard[TO_HOST]);
    EXPECT(self.rank == 3, heard[TO_LIST]);
  }
  fence();
}

/* For --keep-going. Rank 1 registers its handler only after the failed rank has died. */
static void survivors(void) {
  if (self.rank != 1) listen_for(PMIX_ERR_PROC_ABORTED_BY_SIG);
  fence();
  if (self.rank == last) raise(SIGKILL);
  CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
  pmix_proc_t rest[] = {*peer(0), *peer(1), *peer(2)};
  if (self.rank != 1) await_event(DEATH);
  OK(PMIx_Fence(rest, 3, NULL, 0));
  if (self.rank == 1) listen_for(PMIX_ERR_PROC_ABORTED_BY_SIG);
  await_event(DEATH);
  EXPECT(last, sources[DEATH]);
}

static pmix_status_t ask(char *key, pmix_info_t *qualifiers, size_t count, pmix_value_t *answer) {
  pmix_query_t query = {(char *[]){key, NULL}, qualifiers, count};
  pmix_info_t *results;
  size_t result_count;
  pmix_status_t status = PMIx_Query_info(&query, 1, &results, &result_count);
  if (status == PMIX_SUCCESS) *answer = results[0].value;
  return status;
}

/* For --pset team. */
static void queries(void) {
  pmix_value_t answer;
  CHECK(strcmp(get(peer(last), PMIX_PSET_NAME)->data.string, "team") == 0);
  OK(ask(PMIX_QUERY_NAMESPACES, NULL, 0, &answer));
  CHECK(strstr(answer.data.string, self.nspace));
  OK(ask(PMIX_QUERY_NUM_PSETS, NULL, 0, &answer));
  EXPECT(1, answer.data.size);
  OK(ask(PMIX_QUERY_PSET_NAMES, NULL, 0, &answer));
  CHECK(strcmp(answer.data.string, "team") == 0);
  OK(ask("pmix.qry.pmems", LIST(NAME(PMIX_PSET_NAME, "team")), &answer));
  EXPECT(size, answer.data.darray->size);
  EXPECT(last, ((pmix_proc_t *)answer.data.darray->array)[last].rank);
  CHECK(ask(PMIX_QUERY_QUEUE_LIST, NULL, 0, &answer) != PMIX_SUCCESS);
  fence();
}

static void resolve(void) {
  char *hosts, *wanted = host_of(0);
  bool one_host = is_near(0) && is_near(last);
  if (!one_host) CHECK(asprintf(&wanted, "%s,%s", host_of(0), host_of(last)) > 0);
  OK(PMIx_Resolve_nodes(self.nspace, &hosts));
  if (strcmp(hosts, wanted) != 0) FAIL("the hosts are %s, not %s", hosts, wanted);
  pmix_proc_t *peers;
  size_t count;
  OK(PMIx_Resolve_peers(host_of(last), self.nspace, &peers, &count));
  EXPECT(one_host ? 4 : 2, count);
  EXPECT(last, peers[count - 1].rank);
  fence();
}

static void logs(void) {
  if (self.rank == last) {
    OK(PMIx_Log(LIST(NAME(PMIX_LOG_STDOUT, "logged out\n")), NULL, 0));
    OK(PMIx_Log(LIST(NAME(PMIX_LOG_STDERR, "logged err\n")), NULL, 0));
  }
  fence();
}

static void on_signal(int number) { heard[number]++; }

static pmix_status_t send_signal(pmix_proc_t *target, int number) {
  pmix_info_t directive = {PMIX_JOB_CTRL_SIGNAL, 0, {PMIX_INT, {.integer = number}}}, *results;
  size_t count;
  return PMIx_Job_control(target, 1, &directive, 1, &results, &count);
}

static void signals(void) {
  signal(SIGUSR1, on_signal);
  signal(SIGUSR2, on_signal);
  fence();
  if (self.rank == 0) {
    EXPECT(PMIX_ERR_NOT_FOUND, send_signal(peer(size), SIGUSR1));
    OK(send_signal(peer(last), SIGUSR1));
    OK(send_signal(peer(PMIX_RANK_WILDCARD), SIGUSR2));
  }
  await_event(SIGUSR2);
  if (self.rank == last) await_event(SIGUSR1);
  fence();
  EXPECT(self.rank == last, heard[SIGUSR1]);
}

/* For one rank: spawns 2,000 children that meet it, one after another. */
static void many(void) {
  for (int i = 0; i < 2000; i++) {
    pmix_proc_t both[] = {self, spawn("one-of-many", 1)};
    OK(PMIx_Connect(both, 2, NULL, 0));
    OK(PMIx_Disconnect(both, 2, NULL, 0));
  }
}

static void one_of_many(void) {
  pmix_proc_t both[] = {*get(&self, PMIX_PARENT_ID)->data.proc, *peer(PMIX_RANK_WILDCARD)};
  OK(PMIx_Connect(both, 2, NULL, 0));
  OK(PMIx_Disconnect(both, 2, NULL, 0));
}

static const scenario_t SCENARIOS[] = {
    {"names", names},           {"name-ranges", name_ranges}, {"stranger", stranger}, {"persistence", persistence},
    {"publishers", publishers}, {"connects", connects},       {"child", child},       {"groups", groups},
    {"events", events},         {"survivors", survivors},     {"queries", queries},   {"resolve", resolve},
    {"logs", logs},             {"signals", signals},         {"many", many},         {"one-of-many", one_of_many},
    {"protocols", protocols},   {NULL, NULL},
};

int main(int argc, char **argv) {
  program = argv[0];
  return play(SCENARIOS, argc, argv);
}
