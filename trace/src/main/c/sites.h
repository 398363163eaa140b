/* Numbers the call sites: the places from which the program calls MPI. The analysis turns them into source lines. */
#pragma once

#include <errno.h>
#include <string.h>

#include "call.h"

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static struct handles sites, files;

/* The number of a file, which is recorded when it is first met. It is 0 if the log has no room for it. */
static int file_number(const struct loaded_file *file) {
  static struct record records[PATH_MAX / LABEL_BYTES + 1];
  struct slot *known = handles_find(&files, file->key);
  if (known) return known->site;
  int count = 0, number = (int)files.count + 1;
  for (size_t at = 0; at < strlen(file->path); at += LABEL_BYTES) {
    records[count] = (struct record){.kind = TEXT};
    memcpy(&records[count++], file->path + at, LABEL_BYTES);
  }
  records[count++] = (struct record){
      .start = file->size, .end = file->modified, .bytes = file->build_id, .peer = number, .kind = CODE};
  if (!log_try_define(records, count)) return 0;
  handles_put(&files, &(struct slot){.key = file->key, .site = (uint16_t)number});
  return number;
}

/* Returns the new site's number, or the name if the site cannot be recorded. */
static uint16_t add_site(uintptr_t key, uintptr_t address, enum name name) {
  static int next = NAMES;
  uint16_t site = name;
  /* The program's thread may have a small stack. */
  struct loaded_file *file = calloc(1, sizeof *file);
  int saved = errno;
  if (file && loader_find_file(address, file)) {
    pthread_mutex_lock(&sites_lock);
    struct record record = {.start = (int64_t)(address - file->bias), .tag = next, .name = name, .kind = SITE};
    if (next <= UINT16_MAX && (record.peer = file_number(file)) && log_try_define(&record, 1)) site = (uint16_t)next++;
    pthread_mutex_unlock(&sites_lock);
  }
  free(file);
  lock_tables();
  handles_put(&sites, &(struct slot){.key = key, .site = site});
  unlock_tables();
  errno = saved;
  return site;
}

static RARE uint16_t find_site(uintptr_t key, uintptr_t address, enum name name) {
  lock_tables();
  struct slot *slot = handles_find(&sites, key);
  uint16_t site = slot ? slot->site : 0;
  unlock_tables();
  return site ? site : add_site(key, address, name);
}

/* One address may call several functions through a pointer, so the name is a part of the key. */
static inline uint16_t site_of_call(struct thread_log *thread, enum name name) {
  uintptr_t address = callers.of_binding ? callers.of_binding : callers.of_export, key = address * NAMES + name;
  struct recent_site *recent = &thread->recent_sites[(uint8_t)(address + name)];
  if (recent->key != key) *recent = (struct recent_site){key, find_site(key, address, name)};
  return recent->site;
}
