/*
 * pmix_client SCENARIO: plays one scenario on libpmix and checks every answer. It needs three ranks
 * or more on one host, and a working directory of its own. Memory is left for exit to free.
 */
#include "pmix_rank.h"

static void types(void) {
  for (sample_t *s = samples_of(&self); s->key; s++) put(PMIX_GLOBAL, s->key, s->value);
  OK(PMIx_Commit());
  fence();
  for (pmix_rank_t rank = 0; rank < size; rank++) {
    if (rank == self.rank) continue;
    for (sample_t *s = samples_of(peer(rank)); s->key; s++) expect_value(rank, s->key, s->value);
  }
  fence();
}

static void scopes(void) {
  put(PMIX_GLOBAL, "global", TEXT(named("global", self.rank)));
  put(PMIX_LOCAL, "local", TEXT(named("local", self.rank)));
  put(PMIX_REMOTE, "remote", TEXT(named("remote", self.rank)));
  OK(PMIx_Store_internal(&self, "private", &TEXT("mine")));
  OK(PMIx_Commit());
  OK(PMIx_Fence(NULL, 0, &FLAG(PMIX_COLLECT_DATA), 1));
  expect_value(self.rank, "private", TEXT("mine"));
  for (pmix_rank_t rank = 0; rank < size; rank++) {
    if (rank == self.rank) continue;
    expect_value(rank, "global", TEXT(named("global", rank)));
    expect_value(rank, "local", TEXT(named("local", rank)));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(rank), "remote", NULL));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(rank), "private", &FLAG(PMIX_IMMEDIATE)));
  }
  fence();
}

/* Gets stay pending across two fences, until the last rank commits. Then all commit a second time. */
static void late_commit(void) {
  answer_t answer = {0};
  if (self.rank != last) OK(PMIx_Get_nb(peer(last), "late", NULL, 0, on_text, &answer));
  fence();
  CHECK(!answer.came);
  fence();
  if (self.rank == last) {
    put(PMIX_GLOBAL, "late", TEXT("at last"));
    OK(PMIx_Commit());
  } else {
    OK(await(&answer));
    CHECK(strcmp(answer.text, "at last") == 0);
  }
  put(PMIX_GLOBAL, "later", UINT32(self.rank));
  OK(PMIx_Commit());
  for (pmix_rank_t rank = 0; rank < size; rank++) expect_value(rank, "later", UINT32(rank));
  fence();
}

static void fences(void) {
  /* The first and the last rank meet, naming each other in two orders, while the others stay out. */
  if (self.rank == 0 || self.rank == last) {
    pmix_proc_t pair[] = {self, *peer(last - self.rank)};
    touch(named("in-pair", self.rank));
    OK(PMIx_Fence(pair, 2, NULL, 0));
    CHECK(exists(named("in-pair", last - self.rank)));
    touch("pair-met");
  }
  await_file("pair-met");
  OK(PMIx_Fence(&self, 1, NULL, 0));

  /* A non-blocking fence stays open until the last rank comes. */
  answer_t answer = {0};
  if (self.rank == last) {
    for (pmix_rank_t rank = 0; rank < last; rank++) await_file(named("entered", rank));
  }
  OK(PMIx_Fence_nb(peer(PMIX_RANK_WILDCARD), 1, &FLAG(PMIX_COLLECT_DATA), 1, on_done, &answer));
  if (self.rank != last) {
    /* If the fence had been answered too early, that answer would arrive before this one. */
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(last), "nothing", &FLAG(PMIX_IMMEDIATE)));
    CHECK(!answer.came);
    touch(named("entered", self.rank));
  }
  OK(await(&answer));
}

static void facts(void) {
  char peers[1024] = "0";
  for (pmix_rank_t rank = 1; rank < size; rank++) sprintf(peers + strlen(peers), ",%u", rank);
  expect_value(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, TEXT(peers));
  expect_value(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE, UINT32(size));
  expect_value(PMIX_RANK_WILDCARD, PMIX_LOCALLDR, RANK(0));
  expect_value(PMIX_RANK_WILDCARD, PMIX_NUM_NODES, UINT32(1));
  expect_value(PMIX_RANK_WILDCARD, PMIX_JOB_NUM_APPS, UINT32(1));
  expect_value(PMIX_RANK_WILDCARD, PMIX_JOBID, TEXT(self.nspace));
  for (pmix_rank_t rank = 0; rank < size; rank++) {
    expect_value(rank, PMIX_LOCAL_RANK, UINT16(rank));
    expect_value(rank, PMIX_NODE_RANK, UINT16(rank));
    expect_value(rank, PMIX_GLOBAL_RANK, RANK(rank));
    expect_value(rank, PMIX_APPNUM, UINT32(0));
    expect_value(rank, PMIX_NODEID, UINT32(0));
    expect_value(rank, PMIX_HOSTNAME, TEXT(host));
  }
  pmix_value_t *got;
  OK(PMIx_Get(peer(PMIX_RANK_WILDCARD), PMIX_UNIV_SIZE, NULL, 0, &got));
  CHECK(got->type == PMIX_UINT32 && got->data.uint32 >= size);
  OK(PMIx_Get(peer(PMIX_RANK_WILDCARD), PMIX_NSDIR, NULL, 0, &got));
  OK(access(got->data.string, W_OK));
}

/* The last rank leaves at once, and rank 1 stays without ever committing. */
static void hopeless_gets(void) {
  if (self.rank == 0) {
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(&(pmix_proc_t){"no-such-job", 0}, "key", NULL));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(size), "key", NULL));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(last), "key", NULL));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(PMIX_RANK_WILDCARD), "key", NULL));
    EXPECT(PMIX_ERR_NOT_FOUND, try_get(peer(1), "key", &FLAG(PMIX_IMMEDIATE)));
    EXPECT(PMIX_ERR_TIMEOUT, try_get(peer(1), "key", &SECONDS(1)));
    touch("asked");
  }
  if (self.rank != last) await_file("asked");
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t infos,
                     pmix_info_t results[], size_t count, pmix_event_notification_cbfunc_fn_t done, void *data) {
  (void)id, (void)source, (void)info, (void)infos, (void)results, (void)count, (void)done, (void)data;
  FAIL("event %d came in a job where nothing happened", code);
}

static void events(void) {
  pmix_status_t codes[] = {PMIX_ERR_PROC_ABORTED, PMIX_ERR_NODE_DOWN};
  pmix_status_t some = PMIx_Register_event_handler(codes, 2, NULL, 0, on_event, NULL, NULL);
  pmix_status_t any = PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL);
  CHECK(some >= 0 && any >= 0);
  fence();
  OK(PMIx_Deregister_event_handler(some, NULL, NULL));
  OK(PMIx_Deregister_event_handler(any, NULL, NULL));
  fence();
}

static void remove_at_end(const char *key, const char *path) {
  pmix_info_t directives[] = {{.value = TEXT(realpath(path, NULL))}, FLAG(PMIX_CLEANUP_RECURSIVE)};
  strcpy(directives[0].key, key);
  pmix_info_t *results = NULL;
  size_t count = 0;
  OK(PMIx_Job_control(NULL, 0, directives, 2, &results, &count));
}

/* Of the files that this creates, only those named kept-RANK must outlive the job. */
static void cleanup(void) {
  char *file = named("file", self.rank), *folder = named("folder", self.rank);
  touch(named("kept", self.rank));
  touch(file);
  OK(mkdir(folder, 0700));
  OK(chdir(folder));
  OK(mkdir("inner", 0700));
  touch("inner/file");
  OK(chdir(".."));
  remove_at_end(PMIX_REGISTER_CLEANUP, file);
  remove_at_end(PMIX_REGISTER_CLEANUP_DIR, folder);
  fence();
  CHECK(exists(file) && exists(folder));
}

static void unsupported(void) {
  pmix_info_t request = {.key = PMIX_ALLOC_NUM_NODES, .value = {PMIX_UINT64, {.uint64 = 1}}}, *results;
  size_t count;
  EXPECT(PMIX_ERR_NOT_SUPPORTED, PMIx_Allocation_request(PMIX_ALLOC_NEW, &request, 1, &results, &count));
  fence();
}

static void aborts(void) {
  if (self.rank == 1) PMIx_Abort(9, "out of cheese", NULL, 0);
  pause();
}

/* Rank 0 waits for a value that rank 1 commits only once there is a file named go. */
static void stalled_get(void) {
  fence();
  if (self.rank == 1) {
    await_file("go");
    put(PMIX_GLOBAL, "address", TEXT("here"));
    OK(PMIx_Commit());
  } else if (self.rank == 0) {
    expect_value(1, "address", TEXT("here"));
  }
}

static const scenario_t SCENARIOS[] = {
    {"types", types},     {"scopes", scopes},           {"late-commit", late_commit},
    {"fences", fences},   {"facts", facts},             {"hopeless-gets", hopeless_gets},
    {"events", events},   {"unsupported", unsupported}, {"stalled-get", stalled_get},
    {"cleanup", cleanup}, {"abort", aborts},           {NULL, NULL},
};

int main(int argc, char **argv) { return play(SCENARIOS, argc, argv); }
