/* A client of libpmix that moves much data. The variable KIB gives the size of each value. */
#include "pmix_rank.h"

static pmix_value_t random_bytes(unsigned seed) {
  size_t length = (size_t)atol(getenv("KIB")) << 10;
  char *bytes = malloc(length);
  for (size_t i = 0; i < length; i++) bytes[i] = (char)((seed = seed * 1103515245 + 12345) >> 16);
  return (pmix_value_t){PMIX_BYTE_OBJECT, {.bo = {bytes, length}}};
}

static void collect(void) {
  put(PMIX_GLOBAL, "bulk", random_bytes(self.rank));
  OK(PMIx_Commit());
  OK(PMIx_Fence(NULL, 0, &FLAG(PMIX_COLLECT_DATA), 1));
  pmix_rank_t next = (self.rank + 1) % size;
  expect_value(next, "bulk", random_bytes(next));
  fence();
}

/* All ranks commit at the same moment. libpmix does not pass a refusal on. */
static void commit(void) {
  put(PMIX_REMOTE, "bulk", random_bytes(self.rank));
  fence();
  PMIx_Commit();
  fence();
}

/* Rank 0 raises 2,000 events, once the file "go" exists. */
static void notify(void) {
  pmix_info_t load = {.key = "load", .value = random_bytes(0)};
  fence();
  if (self.rank == 0) {
    touch("ready");
    await_file("go");
  }
  for (int i = 0; i < 2000 && self.rank == 0; i++) {
    OK(PMIx_Notify_event(PMIX_EXTERNAL_ERR_BASE - 1, &self, PMIX_RANGE_NAMESPACE, &load, 1, NULL, NULL));
  }
  fence();
}

int main(int argc, char **argv) {
  return play((scenario_t[]){{"collect", collect}, {"commit", commit}, {"notify", notify}, {NULL, NULL}}, argc, argv);
}
