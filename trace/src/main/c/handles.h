/*
 * A hash table from MPI handles to what the hooks know about them, with linear probing. The caller does the locking.
 */
#pragma once

#include <stdlib.h>

#include "log.h"

/* A communicator, or the communicator of a file or a window. `collectives` counts its collective calls. */
struct scope {
  uint32_t id;
  uint32_t collectives;
  int rank, size, remote_size;
};

/* A request or a matched message (MPI_Mprobe), with the record that its completion will add. */
struct pending {
  struct record record;
  uint64_t serial; /* distinguishes it from a later request with the same handle */
  bool persistent;
  bool as_posted; /* record the posted source and tag, and ignore the status */
};

struct slot {
  uintptr_t key; /* no handle is 0 */
  union {
    struct scope scope;
    struct pending pending;
    uint16_t site;
  };
};

struct handles {
  struct slot *slots;
  size_t mask, count;
};

static inline size_t handles_home(const struct handles *table, uintptr_t key) {
  return (size_t)(key * 0x9e3779b97f4a7c15u >> 32) & table->mask;
}

/* The key's slot, or the empty one where it belongs. */
static inline struct slot *handles_probe(const struct handles *table, uintptr_t key) {
  size_t i = handles_home(table, key);
  while (table->slots[i].key && table->slots[i].key != key) i = (i + 1) & table->mask;
  return &table->slots[i];
}

static inline struct slot *handles_find(const struct handles *table, uintptr_t key) {
  struct slot *slot = table->count ? handles_probe(table, key) : NULL;
  return slot && slot->key ? slot : NULL;
}

static bool handles_grow(struct handles *table) {
  struct handles larger = {.mask = table->mask * 2 | 63, .count = table->count};
  if (!(larger.slots = calloc(larger.mask + 1, sizeof *larger.slots))) return false;
  for (size_t i = 0; table->slots && i <= table->mask; i++) {
    if (table->slots[i].key) *handles_probe(&larger, table->slots[i].key) = table->slots[i];
  }
  free(table->slots);
  *table = larger;
  return true;
}

/* Replaces any earlier entry with this key. If memory runs out, the handle stays unknown. */
static inline void handles_put(struct handles *table, const struct slot *entry) {
  if (!entry->key || (2 * table->count >= table->mask && !handles_grow(table))) return;
  struct slot *slot = handles_probe(table, entry->key);
  table->count += !slot->key;
  *slot = *entry;
}

/* Moves later entries into the hole, so that no search ends early. */
static inline void handles_remove(struct handles *table, struct slot *slot) {
  if (!slot) return;
  size_t hole = (size_t)(slot - table->slots), mask = table->mask;
  for (size_t i = (hole + 1) & mask; table->slots[i].key; i = (i + 1) & mask) {
    if (((i - handles_home(table, table->slots[i].key)) & mask) >= ((i - hole) & mask)) {
      table->slots[hole] = table->slots[i];
      hole = i;
    }
  }
  table->slots[hole].key = 0;
  table->count--;
}
