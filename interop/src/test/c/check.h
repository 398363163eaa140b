/* Assertions that end a rank and print the location and text of the failed condition. */
#include <stdio.h>
#include <stdlib.h>

#define FAIL(...)                                    \
  do {                                               \
    fprintf(stderr, "%s:%d: ", __FILE__, __LINE__);  \
    fprintf(stderr, __VA_ARGS__);                    \
    fputc('\n', stderr);                             \
    exit(1);                                         \
  } while (0)

#define CHECK(condition)                             \
  do {                                               \
    if (!(condition)) FAIL("not so: %s", #condition); \
  } while (0)

#define EXPECT(wanted, call)                                               \
  do {                                                                     \
    long got_ = (call), wanted_ = (wanted);                                \
    if (got_ != wanted_) FAIL("%s gave %ld, not %ld", #call, got_, wanted_); \
  } while (0)

#define OK(call) EXPECT(0, call)
