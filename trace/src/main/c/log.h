/* A rank's log: a mapped file of fixed-size records. docs/tracing.md gives the format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum kind { CALL = 1, SEND, RECEIVE, PROBE, POLL, COLLECTIVE, BEGIN, FINISH, SENT, POLLS = 11, BLOCK = 16, DEFINE, MEMBERS, LABEL };
enum role { ROLE_LIFECYCLE = 1, ROLE_POINT_TO_POINT, ROLE_WAIT, ROLE_COLLECTIVE, ROLE_COMMUNICATOR, ROLE_FILE, ROLE_ONE_SIDED };
enum origin { AS_INTRA, AS_INTER, BY_BRIDGE, BY_SPAWNING, BY_BEING_SPAWNED, BY_PORT };
enum gap { NO_F08 = 1, NO_SUCH_ABI = 2, SOME_F08 = 4, NO_ROOM_FOR_COMMUNICATORS = 8 };
enum { WORLD = 1, SELF = 2, NOBODY = -1, LABEL_BYTES = 32, LONGEST_POLLS = 1 << 20 };

struct record {
  int64_t start, end, bytes;
  int32_t peer, tag;
  uint32_t comm;
  uint16_t name;
  uint8_t kind;
  bool part; /* of the call before it */
};

/* One thread's place in the log. A thread that ends leaves it to the next. */
struct lane {
  struct record *next, *end;
  struct record *overflow; /* holds the open call once the log is full */
  bool busy;               /* so that what MPI calls for itself is not counted */
  int number;
  void *scratch;
  size_t scratch_size;
  struct lane *spare;
  struct record private_overflow;
};

#pragma GCC visibility push(hidden)

extern __thread struct lane *log_lane __attribute__((tls_model("initial-exec")));
extern bool log_counts_cycles;
extern int64_t log_next_calibration;

/* Creates this process's log, if it was asked for and there is room. */
bool log_open(void);
void log_name(int name, const char *text, enum role role);
void log_library(const char *text);
void log_gap(enum gap gap);
void log_identify(int rank, int size);
void log_finalized(void);

/* Appends records about a communicator, with no other thread's between them. */
void log_define(const struct record *records, int count);

struct lane *log_new_lane(void);
bool log_new_block(struct lane *lane);
void log_add_to_totals(const struct record *record);
void log_calibrate(void);

#pragma GCC visibility pop

static inline int64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int64_t log_ticks(void) {
#ifdef __x86_64__
  if (log_counts_cycles) return (int64_t)__builtin_ia32_rdtsc();
#endif
  return nanoseconds(CLOCK_MONOTONIC);
}

/* The kind goes last, so that a process killed at any instruction leaves only whole records. */
static inline void log_store(struct record *place, struct record record) {
  uint8_t kind = record.kind;
  record.kind = 0;
  *place = record;
  __atomic_store_n(&place->kind, kind, __ATOMIC_RELEASE);
}

static inline bool log_has_room(struct lane *lane) { return lane->next != lane->end || log_new_block(lane); }

/* Writes a call that has no end yet. */
static inline struct record *log_enter(struct lane *lane, int name) {
  struct record *record = log_has_room(lane) ? lane->next++ : lane->overflow;
  log_store(record, (struct record){.start = log_ticks(), .peer = NOBODY, .name = (uint16_t)name, .kind = CALL});
  return record;
}

/* Makes a fruitless test one with those just before it, since a loop of them would fill any log in a moment. */
static inline void log_fold(struct lane *lane, struct record *poll) {
  struct record *run = poll - 1;
  if ((run->kind != POLL && run->kind != POLLS) || run->name != poll->name || run->comm != poll->comm ||
      poll->end - run->start > LONGEST_POLLS) {
    return;
  }
  struct record before = *run;
  __atomic_store_n(&poll->kind, 0, __ATOMIC_RELAXED);
  lane->next = poll;
  run->tag = before.kind == POLL ? 2 : before.tag + 1;
  run->peer = before.peer == poll->peer ? before.peer : NOBODY;
  __atomic_store_n(&run->kind, POLLS, __ATOMIC_RELEASE);
  run->end = poll->end;
  run->bytes += poll->start - before.end;
}

static inline void log_leave(struct lane *lane, struct record *record) {
  if (record == lane->overflow) {
    log_add_to_totals(record);
  } else if (record->kind == POLL) {
    log_fold(lane, record);
  }
  if (record->end > __atomic_load_n(&log_next_calibration, __ATOMIC_RELAXED)) log_calibrate();
}

/* Adds one more thing that the current call did. */
static inline void log_part(struct lane *lane, struct record part) {
  part.part = true;
  if (log_has_room(lane)) {
    log_store(lane->next++, part);
  } else {
    log_add_to_totals(&part);
  }
}
