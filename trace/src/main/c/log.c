/* The file under a log. Space is reserved before it is touched, since a full disk would otherwise be a SIGBUS. */
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { VERSION = 1, NAMES = 512, OPEN_CALLS = 256, BLOCK_RECORDS = 512, DEFINITIONS = -1 };
enum { BLOCK_BYTES = BLOCK_RECORDS * sizeof(struct record), PRELUDE_BYTES = 4 * BLOCK_BYTES };
enum { FIRST_SIZE = 128 << 10, STEP = 512 << 10, LEFT_TO_THE_JOB = 16 << 20 };
enum stop { AT_LIMIT = 1, DISK_FULL };

struct prelude {
  char magic[8];
  int32_t version, rank, size, pid;
  int64_t origin, origin_time;
  double nanoseconds_per_tick;
  int64_t finalized, stopped;
  int32_t stop, gaps;
  int64_t length;
  char unused[176], job[256], host[256], program[256], library[3072];
  struct {
    int64_t count, ticks, bytes;
    uint8_t role;
    char text[103];
  } names[NAMES];
  struct record open_calls[OPEN_CALLS];
};

_Static_assert(sizeof(struct record) == 40 && offsetof(struct prelude, names) == 4096, "the format has changed");
_Static_assert(sizeof(struct prelude) <= PRELUDE_BYTES, "the prelude runs into the first block");

__thread struct lane *log_lane __attribute__((tls_model("initial-exec")));
bool log_counts_cycles;
int64_t log_next_calibration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t lane_key;
static struct prelude *prelude;
static int file;
static int64_t limit, used, reserved, origin_ticks, origin_monotonic;
static struct lane definitions = {.number = DEFINITIONS}, *spare_lanes;
static int lanes;

static long long number(const char *variable, long long otherwise) {
  const char *text = getenv(variable);
  return text ? atoll(text) : otherwise;
}

/* The kernel uses the cycle counter only where it is steady and the same on all cores. */
static bool kernel_counts_cycles(void) {
  char source[8] = "";
  int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  bool cycles = read(fd, source, sizeof source - 1) > 0 && strcmp(source, "tsc\n") == 0;
  close(fd);
  return cycles;
}

/* A clock's time and the ticks at that moment: the best of a few tries, since any one may be interrupted. */
static int64_t read_beside_ticks(clockid_t clock, int64_t *ticks) {
  int64_t time = 0, narrowest = INT64_MAX;
  for (int i = 0; i < 4; i++) {
    int64_t before = log_ticks(), now = nanoseconds(clock), width = log_ticks() - before;
    if (width < narrowest) {
      narrowest = width;
      time = now;
      *ticks = before + width / 2;
    }
  }
  return time;
}

/* Again whenever the run's length has doubled, so that a killed rank's rate is nearly as good as a final one. */
void log_calibrate(void) {
  int64_t ticks = 0, time = read_beside_ticks(CLOCK_MONOTONIC, &ticks);
  double rate = (double)(time - origin_monotonic) / (double)(ticks - origin_ticks);
  __atomic_store(&prelude->nanoseconds_per_tick, &rate, __ATOMIC_RELAXED);
  __atomic_store_n(&log_next_calibration, 2 * ticks - origin_ticks, __ATOMIC_RELAXED);
}

static bool reserve(int64_t bytes) {
  struct statvfs disk;
  bool tight = fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 &&
               (uint64_t)disk.f_bavail * disk.f_frsize < (uint64_t)bytes + LEFT_TO_THE_JOB;
  if (tight || posix_fallocate(file, reserved, bytes) != 0) return false;
  reserved += bytes;
  return true;
}

/*
 * Adds a step to the file, and maps it in. Pages that a write has made cost the kernel less than half as much as
 * those that a fault has. Only the latest steps stay in the rank's memory.
 */
static bool grow(void) {
  static char zeros[STEP];
  int64_t from = reserved, step = limit - from < STEP ? limit - from : STEP;
  if (!reserve(step) || pwrite(file, zeros, (size_t)step, from) != step) return false;
  madvise((char *)prelude + from, (size_t)step, MADV_POPULATE_WRITE);
  if (from >= FIRST_SIZE + 2 * STEP) madvise((char *)prelude + from - 2 * STEP, STEP, MADV_DONTNEED);
  return true;
}

/* About the last eighth is for communicators, whose list should outlast the timeline. */
static enum stop claim_block(struct lane *lane) {
  if (used + BLOCK_BYTES > (lane == &definitions ? limit : limit - (limit - FIRST_SIZE) / 8)) return AT_LIMIT;
  if (used + BLOCK_BYTES > reserved && !grow()) return DISK_FULL;
  struct record *block = (struct record *)((char *)prelude + used);
  used += BLOCK_BYTES;
  log_store(block, (struct record){.peer = lane->number, .kind = BLOCK});
  __atomic_store_n(&prelude->length, used, __ATOMIC_RELEASE);
  lane->next = block + 1;
  lane->end = block + BLOCK_RECORDS;
  return 0;
}

bool log_new_block(struct lane *lane) {
  if (__atomic_load_n(&prelude->stop, __ATOMIC_RELAXED)) return false;
  int saved = errno;
  pthread_mutex_lock(&lock);
  enum stop stop = claim_block(lane);
  if (stop) {
    prelude->stopped = log_ticks();
    __atomic_store_n(&prelude->stop, stop, __ATOMIC_RELAXED);
  }
  pthread_mutex_unlock(&lock);
  errno = saved;
  return !stop;
}

static void leave_lane(void *left) {
  struct lane *lane = left;
  log_lane = NULL;
  pthread_mutex_lock(&lock);
  lane->spare = spare_lanes;
  spare_lanes = lane;
  pthread_mutex_unlock(&lock);
}

struct lane *log_new_lane(void) {
  pthread_mutex_lock(&lock);
  struct lane *lane = spare_lanes;
  if (lane) {
    spare_lanes = lane->spare;
  } else if ((lane = calloc(1, sizeof *lane))) {
    lane->number = lanes++;
    lane->overflow = lane->number < OPEN_CALLS ? &prelude->open_calls[lane->number] : &lane->private_overflow;
  }
  pthread_mutex_unlock(&lock);
  pthread_setspecific(lane_key, lane);
  return log_lane = lane;
}

/* Maps all that the log may grow to, or as much as the process's limits allow. */
static bool map(void) {
  struct rlimit most;
  if (getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < (rlim_t)limit) limit = (int64_t)most.rlim_cur;
  if (getrlimit(RLIMIT_AS, &most) == 0 && most.rlim_cur / 16 < (rlim_t)limit) limit = (int64_t)(most.rlim_cur / 16);
  if (limit < FIRST_SIZE || !reserve(FIRST_SIZE)) return false;
  void *memory = mmap(NULL, (size_t)limit, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return false;
  prelude = memory;
  used = PRELUDE_BYTES;
  return claim_block(&definitions) == 0;
}

bool log_open(void) {
  const char *folder = getenv("CONVENE_TRACE_DIR"), *job = getenv("CONVENE_JOB"), *host = getenv("PMIX_HOSTNAME");
  if (!folder || !job || !host || prelude) return false;
  char path[PATH_MAX];
  int rank = (int)number("CONVENE_RANK", 0);
  snprintf(path, sizeof path, "%s/%s.%d.%d.log", folder, job, rank, getpid());
  limit = number("CONVENE_TRACE_LIMIT", 0);
  file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return false;
  if (pthread_key_create(&lane_key, leave_lane) != 0 || !map()) {
    close(file); /* An empty log says that there was no room. */
    return false;
  }
  prelude->version = VERSION;
  prelude->rank = rank;
  prelude->size = (int)number("CONVENE_SIZE", 1);
  prelude->pid = getpid();
  snprintf(prelude->job, sizeof prelude->job, "%s", job);
  snprintf(prelude->host, sizeof prelude->host, "%s", host);
  snprintf(prelude->program, sizeof prelude->program, "%s", program_invocation_short_name);
  log_counts_cycles = kernel_counts_cycles();
  origin_monotonic = read_beside_ticks(CLOCK_MONOTONIC, &origin_ticks);
  prelude->origin_time = read_beside_ticks(CLOCK_REALTIME, &prelude->origin);
  log_calibrate();
  memcpy(prelude->magic, "CONVLOG\n", sizeof prelude->magic);
  return true;
}

void log_name(int name, const char *text, enum role role) {
  snprintf(prelude->names[name].text, sizeof prelude->names[name].text, "%s", text);
  prelude->names[name].role = (uint8_t)role;
}

void log_library(const char *text) { snprintf(prelude->library, sizeof prelude->library, "%.3000s", text); }

void log_gap(enum gap gap) { __atomic_fetch_or(&prelude->gaps, gap, __ATOMIC_RELAXED); }

void log_identify(int rank, int size) {
  prelude->rank = rank;
  prelude->size = size;
}

void log_finalized(void) {
  log_calibrate();
  pthread_mutex_lock(&lock);
  prelude->finalized = log_ticks();
  if (ftruncate(file, used) == 0) reserved = used;
  pthread_mutex_unlock(&lock);
}

void log_define(const struct record *records, int count) {
  pthread_mutex_lock(&lock);
  for (int i = 0; i < count && !(prelude->gaps & NO_ROOM_FOR_COMMUNICATORS); i++) {
    if (definitions.next == definitions.end && claim_block(&definitions) != 0) {
      log_gap(NO_ROOM_FOR_COMMUNICATORS);
    } else {
      log_store(definitions.next++, records[i]);
    }
  }
  pthread_mutex_unlock(&lock);
}

void log_add_to_totals(const struct record *record) {
  __auto_type total = &prelude->names[record->name];
  if (!record->part) {
    __atomic_fetch_add(&total->count, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&total->ticks, record->end - record->start, __ATOMIC_RELAXED);
  }
  if (record->bytes) __atomic_fetch_add(&total->bytes, record->bytes, __ATOMIC_RELAXED);
}
