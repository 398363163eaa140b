/* A rank's log: a mapped file of fixed-size records. docs/tracing.md gives the format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* These four mirror RecordKind, CallCategory, CommDefinition.Origin and MissingData in the ranklog module. */
enum kind {
  CALL = 1, SEND, RECEIVE, PROBE, POLL, COLLECTIVE, BEGIN, FINISH, SENT, POLLS = 11,
  BLOCK = 16, DEFINE, MEMBERS, LABEL, TEXT, CODE, SITE
};
enum category {
  CATEGORY_LIFECYCLE = 1, CATEGORY_POINT_TO_POINT, CATEGORY_WAIT, CATEGORY_COLLECTIVE,
  CATEGORY_COMMUNICATOR, CATEGORY_FILE, CATEGORY_ONE_SIDED
};
enum origin { AS_INTRA, AS_INTER, BY_BRIDGE, BY_SPAWNING, BY_BEING_SPAWNED, BY_PORT };
enum missing_data { UNKNOWN_ABI = 2, SOME_F08 = 4, NO_ROOM_FOR_COMMUNICATORS = 8 };
enum { WORLD = 1, SELF = 2, NO_RANK = -1, NAMES = 512, LABEL_BYTES = 32, MAX_POLLS_TICKS = 1 << 20 };

struct record {
  int64_t start, end, bytes;
  int32_t peer, tag;
  uint32_t comm;
  uint16_t name; /* from NAMES on, the number of a call site */
  uint8_t kind;
  bool part; /* one more operation of the call before it */
};

/* One thread's position in the log. When the thread ends, a later thread reuses it. */
struct thread_log {
  struct record *heading, *next, *end; /* of its block */
  struct record *overflow; /* holds the open call once the log is full */
  bool busy;               /* in a call; nested calls are not recorded */
  int polled;              /* the name of its latest failed poll; polls from different sites are merged too */
  int number;
  void *scratch;
  size_t scratch_size;
  struct thread_log *next_free;
  struct record private_overflow;
  struct recent_site {
    uintptr_t key;
    uint16_t site;
  } recent_sites[256];
};

#pragma GCC visibility push(hidden)

extern __thread struct thread_log *log_thread __attribute__((tls_model("initial-exec")));
extern bool log_uses_tsc;
extern int64_t log_next_calibration;

/* Creates this process's log, if it was asked for and there is room. */
bool log_open(void);

/* Adds a name to the table. The numbers must count up from 1. */
void log_name(int name, const char *text, enum category category);
void log_library(const char *text);
void log_missing(enum missing_data flag);
void log_identify(int rank, int size);
void log_finalized(void);

/* Undoes log_finalized(), for a new session. */
void log_resumed(void);

/* Appends records about a communicator, with no other thread's between them. */
void log_define(const struct record *records, int count);

/* The same for a call site or its file, whose loss needs no note. Returns false if the log has no room. */
bool log_try_define(const struct record *records, int count);

struct thread_log *log_new_thread(void);
bool log_new_block(struct thread_log *thread);
void log_add_to_totals(const struct record *record, int name);
void log_calibrate(void);

#pragma GCC visibility pop

static inline int64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int64_t log_ticks(void) {
#ifdef __x86_64__
  if (log_uses_tsc) return (int64_t)__builtin_ia32_rdtsc();
#endif
  return nanoseconds(CLOCK_MONOTONIC);
}

/*
 * The kind goes last, so that a process killed at any instruction leaves only whole records. The name of a place that
 * is used again never passes through 0, which a reader would take for damage.
 */
static inline void log_store(struct record *place, struct record record) {
  __atomic_store_n(&place->kind, 0, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  place->start = record.start;
  place->end = record.end;
  place->bytes = record.bytes;
  place->peer = record.peer;
  place->tag = record.tag;
  place->comm = record.comm;
  place->part = record.part;
  __atomic_store_n(&place->name, record.name, __ATOMIC_RELAXED);
  __atomic_store_n(&place->kind, record.kind, __ATOMIC_RELEASE);
}

/* The heading says how much of the block is written, so that a reader can tell lost records from unused space. */
static inline struct record *log_append(struct thread_log *thread, struct record record) {
  struct record *heading = thread->heading, *place = thread->next++;
  log_store(place, record);
  __atomic_store_n(&heading->tag, (int32_t)((char *)(place + 1) - (char *)heading), __ATOMIC_RELEASE);
  return place;
}

static inline bool log_has_room(struct thread_log *thread) {
  return thread->next != thread->end || log_new_block(thread);
}

/* Writes a call that has no end yet. */
static inline struct record *log_enter(struct thread_log *thread, int name) {
  bool has_room = log_has_room(thread);
  struct record call = {.start = log_ticks(), .peer = NO_RANK, .name = (uint16_t)name, .kind = CALL};
  if (has_room) return log_append(thread, call);
  log_store(thread->overflow, call);
  return thread->overflow;
}

/* Merges a failed poll into the record before it, because a polling loop would quickly fill any log. */
static __attribute__((noinline, unused)) void log_merge_poll(struct thread_log *thread, struct record *poll, int name) {
  struct record *run = poll - 1;
  if ((run->kind != POLL && run->kind != POLLS) || thread->polled != name || run->comm != poll->comm ||
      poll->end - run->start > MAX_POLLS_TICKS) {
    return;
  }
  struct record before = *run;
  __atomic_store_n(&poll->kind, 0, __ATOMIC_RELAXED);
  thread->next = poll;
  run->tag = before.kind == POLL ? 2 : before.tag + 1;
  run->peer = before.peer == poll->peer ? before.peer : NO_RANK;
  __atomic_store_n(&run->kind, POLLS, __ATOMIC_RELEASE);
  run->end = poll->end;
  run->bytes += poll->start - before.end;
}

static inline void log_leave(struct thread_log *thread, struct record *record, int name) {
  if (record == thread->overflow) {
    log_add_to_totals(record, name);
  } else if (record->kind == POLL) {
    log_merge_poll(thread, record, name);
    thread->polled = name;
  }
  if (record->end > __atomic_load_n(&log_next_calibration, __ATOMIC_RELAXED)) log_calibrate();
}

/* Adds a part record: one more operation of the current call. */
static inline void log_part(struct thread_log *thread, struct record part) {
  part.part = true;
  if (log_has_room(thread)) {
    log_append(thread, part);
  } else {
    log_add_to_totals(&part, part.name);
  }
}
