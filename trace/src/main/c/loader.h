/* Queries of the dynamic loader about this process's shared objects, including those opened with RTLD_LOCAL. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The definition that the program would have used without this library, or NULL. */
void *loader_function(const char *name);

/* The address of a variable, which a copy relocation may have moved into the executable, or NULL. */
void *loader_variable(const char *name);

/* The file of the object that holds an address, or "". */
const char *loader_file(const void *address);

/* A loaded program or library, with what tells it from a later build. */
struct loaded_file {
  uintptr_t key;    /* differs between the loaded files, and is never 0 */
  uintptr_t bias;   /* the loader has added this to the file's addresses */
  int64_t build_id; /* the first 8 bytes of its GNU build ID, or 0 */
  int64_t size, modified;
  char path[PATH_MAX];
};

/* Fills a zeroed structure for the file that holds an address. Returns false if no file does. */
bool loader_find_file(uintptr_t address, struct loaded_file *file);

/* Makes the library that holds an address call this library's MPI_ functions in the place of their PMPI_ twins. */
void loader_redirect_pmpi(const void *address);

/*
 * Resets to NULL the weak references that only this library satisfies. A program such as mpi4py tests such references
 * to see whether its MPI has a newer function, and must get the same answer as when it is not traced.
 */
void loader_clear_weak_refs(void);
