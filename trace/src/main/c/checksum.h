/* The checksum of a log: Fletcher's two sums over 64-bit words. It mirrors Checksum in the ranklog module. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct checksum {
  uint64_t sum, sum_of_sums;
};

static inline void checksum_add(struct checksum *checksum, const void *words, size_t bytes) {
  struct checksum c = *checksum;
#pragma GCC unroll 5
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, (const char *)words + at, sizeof word);
    c.sum += word;
    c.sum_of_sums += c.sum;
  }
  *checksum = c;
}

static inline uint64_t checksum_mix(uint64_t value) {
  value *= 0x9e3779b97f4a7c15u;
  return value ^ value >> 32;
}

/* One word holds the checksum and the number of items that it covers, so that a kill cannot come between the two. */
static inline void checksum_store(int64_t *place, struct checksum c, int items) {
  uint64_t mixed = checksum_mix(checksum_mix(c.sum) + c.sum_of_sums);
  __atomic_store_n(place, (int64_t)(mixed << 16 | (uint64_t)items), __ATOMIC_RELEASE);
}
