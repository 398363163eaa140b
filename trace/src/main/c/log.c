/*
 * The file of a rank's log. docs/tracing.md gives the format, and LogFormat.java its invariants.
 *
 * log_open() maps the whole size limit once, so records never move. The file then grows in steps, and each thread
 * claims one block of records at a time. The lock guards the blocks, the communicator records and the free list of
 * threads; a thread writes inside its own block without it. log_finalized() cuts off the unused space.
 *
 * Disk space is reserved before it is touched, because a store to a mapped page on a full disk raises SIGBUS. When the
 * log or the disk is full, the job goes on and only totals are kept.
 */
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

#include "checksum.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { VERSION = 2, OVERFLOW_CALLS = 256, BLOCK_RECORDS = 512, DEFINITIONS = -1 };
enum { BLOCK_BYTES = BLOCK_RECORDS * sizeof(struct record), PREAMBLE_BYTES = 4 * BLOCK_BYTES };
enum { FIRST_SIZE = 128 << 10, STEP = 512 << 10, MIN_FREE_DISK = 16 << 20 };
enum stop { AT_LIMIT = 1, DISK_FULL };

struct preamble {
  char magic[8];
  int32_t version, rank, size, pid;
  int64_t origin, origin_time;
  double nanoseconds_per_tick;
  int64_t finalized, stopped;
  int32_t stop, missing;
  int64_t length, names_checksum, final_checksum;
  char unused[160], job[256], host[256], program[256], library[3072];
  struct {
    int64_t count, ticks, bytes;
    uint8_t category;
    char text[103];
  } names[NAMES];
  struct record overflow_calls[OVERFLOW_CALLS];
};

_Static_assert(sizeof(struct record) == 40 && offsetof(struct preamble, names) == 4096, "the format has changed");
_Static_assert(sizeof(struct preamble) <= PREAMBLE_BYTES, "the preamble runs into the first block");

__thread struct thread_log *log_thread __attribute__((tls_model("initial-exec")));
bool log_uses_tsc;
int64_t log_next_calibration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static struct preamble *preamble;
static int file;
static int64_t limit, used, reserved, origin_ticks, origin_monotonic;
static struct thread_log definitions = {.number = DEFINITIONS}, *free_threads;
static int thread_count;
static struct checksum names_checksum;

static long long number(const char *variable, long long otherwise) {
  const char *text = getenv(variable);
  return text ? atoll(text) : otherwise;
}

/* The kernel chooses the TSC as its clock source only if it is steady and the same on all cores. */
static bool kernel_uses_tsc(void) {
  char source[8] = "";
  int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  bool cycles = read(fd, source, sizeof source - 1) > 0 && strcmp(source, "tsc\n") == 0;
  close(fd);
  return cycles;
}

/*
 * Reads a clock and the ticks at the same moment. It keeps the best of four tries, because any one may be preempted.
 */
static int64_t read_clock_and_ticks(clockid_t clock, int64_t *ticks) {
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

/* Measures the tick rate. It runs whenever the run time has doubled, so a killed rank's log has a good rate too. */
void log_calibrate(void) {
  int64_t ticks = 0, time = read_clock_and_ticks(CLOCK_MONOTONIC, &ticks);
  double rate = (double)(time - origin_monotonic) / (double)(ticks - origin_ticks);
  __atomic_store(&preamble->nanoseconds_per_tick, &rate, __ATOMIC_RELAXED);
  __atomic_store_n(&log_next_calibration, 2 * ticks - origin_ticks, __ATOMIC_RELAXED);
}

static bool reserve(int64_t bytes) {
  struct statvfs disk;
  bool tight = fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 &&
               (uint64_t)disk.f_bavail * disk.f_frsize < (uint64_t)bytes + MIN_FREE_DISK;
  if (tight || posix_fallocate(file, reserved, bytes) != 0) return false;
  reserved += bytes;
  return true;
}

/*
 * Extends the file by one step. Creating pages with pwrite costs the kernel less than half as much as page faults do.
 * Older steps are dropped from the rank's resident memory.
 */
static bool grow(void) {
  static char zeros[STEP];
  int64_t from = reserved, step = limit - from < STEP ? limit - from : STEP;
  if (!reserve(step) || pwrite(file, zeros, (size_t)step, from) != step) return false;
  madvise((char *)preamble + from, (size_t)step, MADV_POPULATE_WRITE);
  if (from >= FIRST_SIZE + 2 * STEP) madvise((char *)preamble + from - 2 * STEP, STEP, MADV_DONTNEED);
  return true;
}

/* Stores the checksum of the block's records before `end`. They must never change again. */
static void seal(struct record *heading, const struct record *end) {
  int count = (int)(end - heading - 1);
  struct checksum checksum = {(uint64_t)heading->bytes, (uint64_t)heading->peer};
  if ((heading->start & 0xffff) == count) return;
  checksum_add(&checksum, heading + 1, (size_t)count * sizeof *heading);
  checksum_store(&heading->start, checksum, count);
}

/* Seals a block that may get more records. A last failed poll is left out, since the next may be merged into it. */
static void seal_so_far(struct thread_log *thread) {
  if (!thread->heading) return;
  bool may_merge = thread->next != thread->end && (thread->next[-1].kind == POLL || thread->next[-1].kind == POLLS);
  seal(thread->heading, thread->next - may_merge);
}

/* About the last eighth of the limit is reserved for communicators, so they are still recorded after calls stop. */
static enum stop claim_block(struct thread_log *thread) {
  if (used + BLOCK_BYTES > (thread == &definitions ? limit : limit - (limit - FIRST_SIZE) / 8)) return AT_LIMIT;
  if (used + BLOCK_BYTES > reserved && !grow()) return DISK_FULL;
  struct record *block = (struct record *)((char *)preamble + used);
  log_store(block, (struct record){.bytes = used, .peer = thread->number, .tag = sizeof *block, .kind = BLOCK});
  used += BLOCK_BYTES;
  __atomic_store_n(&preamble->length, used, __ATOMIC_RELEASE);
  thread->heading = block;
  thread->next = block + 1;
  thread->end = block + BLOCK_RECORDS;
  return 0;
}

bool log_new_block(struct thread_log *thread) {
  seal_so_far(thread);
  if (__atomic_load_n(&preamble->stop, __ATOMIC_RELAXED)) return false;
  int saved = errno;
  pthread_mutex_lock(&lock);
  enum stop stop = claim_block(thread);
  if (stop) {
    preamble->stopped = log_ticks();
    __atomic_store_n(&preamble->stop, stop, __ATOMIC_RELAXED);
  }
  pthread_mutex_unlock(&lock);
  errno = saved;
  return !stop;
}

static void release_thread(void *left) {
  struct thread_log *thread = left;
  log_thread = NULL;
  seal_so_far(thread);
  pthread_mutex_lock(&lock);
  thread->next_free = free_threads;
  free_threads = thread;
  pthread_mutex_unlock(&lock);
}

struct thread_log *log_new_thread(void) {
  pthread_mutex_lock(&lock);
  struct thread_log *thread = free_threads;
  if (thread) {
    free_threads = thread->next_free;
  } else if ((thread = calloc(1, sizeof *thread))) {
    thread->number = thread_count++;
    thread->overflow =
        thread->number < OVERFLOW_CALLS ? &preamble->overflow_calls[thread->number] : &thread->private_overflow;
  }
  pthread_mutex_unlock(&lock);
  pthread_setspecific(thread_key, thread);
  return log_thread = thread;
}

/* Maps all that the log may grow to, or as much as the process's limits allow. */
static bool map(void) {
  struct rlimit most;
  if (getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < (rlim_t)limit) limit = (int64_t)most.rlim_cur;
  if (getrlimit(RLIMIT_AS, &most) == 0 && most.rlim_cur / 16 < (rlim_t)limit) limit = (int64_t)(most.rlim_cur / 16);
  if (limit < FIRST_SIZE || !reserve(FIRST_SIZE)) return false;
  void *memory = mmap(NULL, (size_t)limit, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return false;
  preamble = memory;
  used = PREAMBLE_BYTES;
  return claim_block(&definitions) == 0;
}

bool log_open(void) {
  const char *folder = getenv("CONVENE_TRACE_DIR"), *job = getenv("CONVENE_JOB"), *host = getenv("PMIX_HOSTNAME");
  if (!folder || !job || !host || preamble) return false;
  char path[PATH_MAX];
  int rank = (int)number("CONVENE_RANK", 0);
  snprintf(path, sizeof path, "%s/%s.%d.%d.log", folder, job, rank, getpid());
  limit = number("CONVENE_TRACE_LIMIT", 0);
  file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return false;
  if (pthread_key_create(&thread_key, release_thread) != 0 || !map()) {
    close(file); /* An empty log tells the analysis that there was no room. */
    return false;
  }
  preamble->version = VERSION;
  preamble->rank = rank;
  preamble->size = (int)number("CONVENE_SIZE", 1);
  preamble->pid = getpid();
  snprintf(preamble->job, sizeof preamble->job, "%s", job);
  snprintf(preamble->host, sizeof preamble->host, "%s", host);
  snprintf(preamble->program, sizeof preamble->program, "%s", program_invocation_short_name);
  log_uses_tsc = kernel_uses_tsc();
  origin_monotonic = read_clock_and_ticks(CLOCK_MONOTONIC, &origin_ticks);
  preamble->origin_time = read_clock_and_ticks(CLOCK_REALTIME, &preamble->origin);
  log_calibrate();
  for (int i = 0; i < OVERFLOW_CALLS; i++) preamble->overflow_calls[i].name = UINT16_MAX; /* Zeros mean damage. */
  checksum_add(&names_checksum, &preamble->origin, 2 * sizeof(int64_t));
  checksum_add(&names_checksum, preamble->job, offsetof(struct preamble, library) - offsetof(struct preamble, job));
  checksum_store(&preamble->names_checksum, names_checksum, 0);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  memcpy(preamble->magic, "CONVLOG\n", sizeof preamble->magic);
  return true;
}

void log_name(int name, const char *text, enum category category) {
  snprintf(preamble->names[name].text, sizeof preamble->names[name].text, "%s", text);
  preamble->names[name].category = (uint8_t)category;
  checksum_add(&names_checksum, &preamble->names[name].category, 1 + sizeof preamble->names[name].text);
  checksum_store(&preamble->names_checksum, names_checksum, name);
}

void log_library(const char *text) { snprintf(preamble->library, sizeof preamble->library, "%.3000s", text); }

void log_missing(enum missing_data flag) {
  if (preamble) __atomic_fetch_or(&preamble->missing, flag, __ATOMIC_RELAXED);
}

void log_identify(int rank, int size) {
  preamble->rank = rank;
  preamble->size = size;
}

void log_finalized(void) {
  struct checksum checksum = {0};
  log_calibrate();
  seal_so_far(log_thread);
  pthread_mutex_lock(&lock);
  seal_so_far(&definitions);
  preamble->finalized = log_ticks();
  checksum_add(&checksum, &preamble->version, offsetof(struct preamble, stopped) - offsetof(struct preamble, version));
  checksum_store(&preamble->final_checksum, checksum, 1);
  if (ftruncate(file, used) == 0) reserved = used;
  pthread_mutex_unlock(&lock);
}

void log_resumed(void) {
  __atomic_store_n(&preamble->final_checksum, 0, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  preamble->finalized = 0;
}

static bool append_definitions(const struct record *records, int count) {
  for (int i = 0; i < count; i++) {
    if (definitions.next == definitions.end) {
      seal_so_far(&definitions);
      if (claim_block(&definitions) != 0) return false;
    }
    log_append(&definitions, records[i]);
  }
  return true;
}

/* Nothing is appended after a failure, because the records before it describe something that was never defined. */
bool log_try_define(const struct record *records, int count) {
  static bool failed;
  pthread_mutex_lock(&lock);
  bool done = !(failed = failed || !append_definitions(records, count));
  pthread_mutex_unlock(&lock);
  return done;
}

void log_define(const struct record *records, int count) {
  if (!log_try_define(records, count)) log_missing(NO_ROOM_FOR_COMMUNICATORS);
}

void log_add_to_totals(const struct record *record, int name) {
  __auto_type total = &preamble->names[name];
  if (!record->part) {
    __atomic_fetch_add(&total->count, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&total->ticks, record->end - record->start, __ATOMIC_RELAXED);
  }
  if (record->bytes) __atomic_fetch_add(&total->bytes, record->bytes, __ATOMIC_RELAXED);
}
