/* Checks the interposer's own description of an ABI against the real mpi.h. */
#include <mpi.h>
#include <string.h>

#if defined(MPI_ABI)
#define ABI_STANDARD
#elif defined(OPEN_MPI)
#define ABI_OPEN_MPI
#else
#define ABI_MPICH
#endif

#include "../../../../trace/src/main/c/abi.h"
#include "check.h"

#define SAME(name) EXPECT((intptr_t)MPI_##name, name)

int main(int argc, char **argv) {
  SAME(UNDEFINED);
  SAME(THREAD_MULTIPLE);
  SAME(ANY_SOURCE);
  SAME(PROC_NULL);
  SAME(ROOT);
  SAME(CART);
  SAME(GRAPH);
  SAME(DIST_GRAPH);
  EXPECT((intptr_t)MPI_IN_PLACE, IN_PLACE);
  EXPECT((intptr_t)MPI_STATUS_IGNORE, STATUS_IGNORE);
  EXPECT((intptr_t)MPI_STATUSES_IGNORE, STATUS_IGNORE);
  EXPECT(0, MPI_SUCCESS);
  CHECK(MPI_ANY_TAG < 0);
  CHECK(MPI_MAX_OBJECT_NAME <= LONGEST_NAME && MPI_MAX_LIBRARY_VERSION_STRING <= LONGEST_VERSION);
#ifndef ABI_OPEN_MPI
  SAME(COMM_WORLD);
  SAME(COMM_SELF);
  SAME(COMM_NULL);
#endif
  size_t handles[] = {sizeof(MPI_Comm),    sizeof(MPI_Group), sizeof(MPI_Datatype),
                      sizeof(MPI_Request), sizeof(MPI_Win),   sizeof(MPI_Message),
#if MPI_VERSION >= 4
                      sizeof(MPI_Session)
#endif
  };
  for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) EXPECT(sizeof(handle), handles[i]);
  EXPECT(sizeof(void *), sizeof(MPI_File));
  EXPECT(sizeof(int64_t), sizeof(MPI_Count));
#ifndef ABI_STANDARD
  EXPECT(sizeof(int), sizeof(MPI_Fint));
#endif
  EXPECT(sizeof(MPI_Status), sizeof(struct status));
  EXPECT(offsetof(MPI_Status, MPI_SOURCE), offsetof(struct status, source));
  EXPECT(offsetof(MPI_Status, MPI_TAG), offsetof(struct status, tag));

  MPI_Init(&argc, &argv);
#ifdef ABI_STANDARD
  EXPECT((intptr_t)MPI_BYTE, BYTE);
#else
  MPI_Status theirs = {0};
  struct status ours;
  for (int cancelled = 0; cancelled <= 1; cancelled++) {
    MPI_Status_set_elements_x(&theirs, MPI_BYTE, 0x312345678);
    MPI_Status_set_cancelled(&theirs, cancelled);
    memcpy(&ours, &theirs, sizeof ours);
    EXPECT(0x312345678, status_bytes(&ours));
    EXPECT(cancelled, status_cancelled(&ours));
  }
#endif
  puts("agreed");
  return MPI_Finalize();
}
