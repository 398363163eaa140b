/* Questions about the shared objects in this process, including those that were loaded late and privately. */
#pragma once

#include <stdbool.h>

/* The definition that the program would have used without this library, or NULL. */
void *objects_function(const char *name);

/* The address of a variable, which may have moved into the program itself, or NULL. */
void *objects_variable(const char *name);

/* The file of the object that holds an address, or "". */
const char *objects_file(const void *address);

/* Whether anything but MPI's own libraries refers to a procedure of the module mpi_f08. */
bool objects_use_f08(void);

/*
 * Makes weak references null again where only this library satisfies them. A program such as mpi4py asks by them
 * whether its MPI has a newer function, and must get the same answer as when it is not traced.
 */
void objects_withdraw_unbacked(void);
