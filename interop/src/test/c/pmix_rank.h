/* What the C clients of libpmix share: their identity, short forms of common calls, and a main. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "samples.h"

#define TEXT(s) ((pmix_value_t){PMIX_STRING, {.string = (s)}})
#define UINT16(n) ((pmix_value_t){PMIX_UINT16, {.uint16 = (n)}})
#define UINT32(n) ((pmix_value_t){PMIX_UINT32, {.uint32 = (n)}})
#define RANK(n) ((pmix_value_t){PMIX_PROC_RANK, {.rank = (n)}})
#define FLAG(name) ((pmix_info_t){.key = name, .value = {PMIX_BOOL, {.flag = true}}})
#define SECONDS(n) ((pmix_info_t){.key = PMIX_TIMEOUT, .value = {PMIX_INT, {.integer = (n)}}})

static pmix_proc_t self;
static uint32_t size, last;
static char host[256];

static inline pmix_proc_t *peer(pmix_rank_t rank) {
  pmix_proc_t *proc = memcpy(malloc(sizeof self), &self, sizeof self);
  proc->rank = rank;
  return proc;
}

static inline char *named(const char *name, pmix_rank_t rank) {
  char *text;
  CHECK(asprintf(&text, "%s-%u", name, rank) > 0);
  return text;
}

static inline void put(pmix_scope_t scope, const char *key, pmix_value_t value) {
  OK(PMIx_Put(scope, key, &value));
}

/* libpmix 6.1 compresses a long string and hands it to the reader like that, under prterun too. */
static inline void expand(pmix_value_t *value) {
  uint8_t *bytes;
  size_t length;
  if (value->type != PMIX_COMPRESSED_STRING) return;
  CHECK(PMIx_Data_decompress((uint8_t *)value->data.bo.bytes, value->data.bo.size, &bytes, &length));
  *value = TEXT(strndup((char *)bytes, length));
}

static inline void expect_value(pmix_rank_t rank, const char *key, pmix_value_t wanted) {
  pmix_value_t *got;
  pmix_status_t status = PMIx_Get(peer(rank), key, NULL, 0, &got);
  if (status != PMIX_SUCCESS) FAIL("'%s' of rank %d: %s", key, rank, PMIx_Error_string(status));
  expand(got);
  if (!same_value(got, &wanted)) FAIL("'%s' of rank %d is wrong; its type is %d", key, rank, got->type);
}

static inline pmix_status_t try_get(pmix_proc_t *owner, const char *key, pmix_info_t *directive) {
  pmix_value_t *got;
  return PMIx_Get(owner, key, directive, directive != NULL, &got);
}

static inline void fence(void) { OK(PMIx_Fence(NULL, 0, NULL, 0)); }

/* Files synchronize the ranks where PMIx itself is under test. */
static inline void touch(const char *file) { OK(close(creat(file, 0600))); }
static inline bool exists(const char *file) { return access(file, F_OK) == 0; }
static inline void await_file(const char *file) { while (!exists(file)) usleep(2000); }

/* The answer to a non-blocking call. */
typedef struct {
  atomic_bool came;
  pmix_status_t status;
  char text[64];
} answer_t;

static inline void on_done(pmix_status_t status, void *answer) {
  ((answer_t *)answer)->status = status;
  ((answer_t *)answer)->came = true;
}

static inline void on_text(pmix_status_t status, pmix_value_t *value, void *answer) {
  if (status == PMIX_SUCCESS && value->type == PMIX_STRING) {
    snprintf(((answer_t *)answer)->text, sizeof((answer_t *)answer)->text, "%s", value->data.string);
  }
  on_done(status, answer);
}

static inline pmix_status_t await(answer_t *answer) {
  while (!answer->came) usleep(2000);
  return answer->status;
}

typedef struct {
  const char *name;
  void (*play)(void);
} scenario_t;

/* Plays the scenarios that the arguments name, from a list that ends with a null name. */
static inline int play(const scenario_t *scenarios, int argc, char **argv) {
  CHECK(argc >= 2);
  gethostname(host, sizeof host);
  OK(PMIx_Init(&self, NULL, 0));
  pmix_value_t *job_size;
  OK(PMIx_Get(peer(PMIX_RANK_WILDCARD), PMIX_JOB_SIZE, NULL, 0, &job_size));
  CHECK(job_size->type == PMIX_UINT32);
  size = job_size->data.uint32;
  last = size - 1;

  for (int i = 1; i < argc; i++) {
    const scenario_t *scenario = scenarios;
    while (scenario->name && strcmp(argv[i], scenario->name) != 0) scenario++;
    if (!scenario->name) FAIL("there is no scenario '%s'", argv[i]);
    scenario->play();
  }
  OK(PMIx_Finalize(NULL, 0));
  printf("rank %u of %u on %s with %s\n", self.rank, size, host, PMIx_Get_version());
  return 0;
}
