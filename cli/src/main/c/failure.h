/* How the entry point fails: with one line on stderr and status 125, as Convene's Java code does. */
#pragma once

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *pattern, ...);

/* The same, and it names a resource limit that seems to be the cause. */
__attribute__((noreturn, format(printf, 1, 2))) void fail_to_start(const char *pattern, ...);

/* Returns the result of an allocation, or fails if that is NULL. The entry point frees nothing. */
void *allocated(void *memory);

/* A new string, as from sprintf. */
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
