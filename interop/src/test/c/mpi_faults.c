/* faults.c as an MPI program. */
#define WITH_MPI
#include "faults.c"
