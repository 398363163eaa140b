/* Queries of the dynamic loader about this process's shared objects, including those opened with RTLD_LOCAL. */
#pragma once

#include <stdbool.h>

/* The definition that the program would have used without this library, or NULL. */
void *loader_function(const char *name);

/* The address of a variable, which a copy relocation may have moved into the executable, or NULL. */
void *loader_variable(const char *name);

/* The file of the object that holds an address, or "". */
const char *loader_file(const void *address);

/* Whether anything but MPI's own libraries refers to a procedure of the module mpi_f08. */
bool loader_uses_f08(void);

/*
 * Resets to NULL the weak references that only this library satisfies. A program such as mpi4py tests such references
 * to see whether its MPI has a newer function, and must get the same answer as when it is not traced.
 */
void loader_clear_weak_refs(void);
