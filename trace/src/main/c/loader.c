#include "loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A copy of the dynamic loader's list of objects. dlopen must not be called during dl_iterate_phdr. */
struct objects {
  struct dl_phdr_info *all;
  size_t count;
};

static int collect(struct dl_phdr_info *object, size_t size, void *list) {
  (void)size;
  struct objects *objects = list;
  struct dl_phdr_info *all = realloc(objects->all, (objects->count + 1) * sizeof *all);
  if (!all) return 1;
  all[objects->count++] = (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                                .dlpi_name = object->dlpi_name,
                                                .dlpi_phdr = object->dlpi_phdr,
                                                .dlpi_phnum = object->dlpi_phnum};
  objects->all = all;
  return 0;
}

static struct objects loaded(void) {
  struct objects objects = {0};
  dl_iterate_phdr(collect, &objects);
  return objects;
}

const char *loader_file(const void *address) {
  Dl_info info;
  return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static bool is_ours(const void *address) {
  static const char here;
  return strcmp(loader_file(address), loader_file(&here)) == 0;
}

void *loader_function(const char *name) {
  void *found = dlsym(RTLD_NEXT, name);
  if (found) return found;
  struct objects objects = loaded();
  for (size_t i = 0; i < objects.count && !found; i++) {
    void *object = *objects.all[i].dlpi_name ? dlopen(objects.all[i].dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!object) continue;
    found = dlsym(object, name);
    if (found && is_ours(found)) found = NULL;
    if (!found) dlclose(object); /* A library in use stays open, so that the address stays valid. */
  }
  free(objects.all);
  dlerror(); /* Clear our errors, so that the program does not see them. */
  return found;
}

void *loader_variable(const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  return found ? found : loader_function(name);
}

static const ElfW(Phdr) *segment(const struct dl_phdr_info *object, uint32_t type) {
  for (int i = 0; i < object->dlpi_phnum; i++) {
    if (object->dlpi_phdr[i].p_type == type) return &object->dlpi_phdr[i];
  }
  return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, int64_t tag) {
  const ElfW(Phdr) *dynamic = segment(object, PT_DYNAMIC);
  if (!dynamic) return 0;
  for (const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + dynamic->p_vaddr); entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/* Some loaders relocate the addresses in the dynamic section, and some do not. */
static const void *dynamic_table(const struct dl_phdr_info *object, int64_t tag) {
  uintptr_t address = dynamic_value(object, tag);
  return (void *)(address && address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static bool refers_to_f08(const struct dl_phdr_info *object) {
  const char *names = dynamic_table(object, DT_STRTAB), *end = names + dynamic_value(object, DT_STRSZ);
  for (const char *name = names; name < end; name += strlen(name) + 1) {
    if (strncmp(name, "mpi_", 4) == 0 && (strstr(name, "_f08_") || strstr(name, "_f08ts_"))) return true;
  }
  return false;
}

bool loader_uses_f08(void) {
  struct objects objects = loaded();
  bool found = false;
  for (size_t i = 0; i < objects.count && !found; i++) {
    const struct dl_phdr_info *object = &objects.all[i];
    found = !strstr(object->dlpi_name, "/libmpi") && !is_ours(object->dlpi_phdr) && refers_to_f08(object);
  }
  free(objects.all);
  return found;
}

/* Sets a reference to NULL. The loader has made the whole pages of the RELRO segment read-only. */
static void clear(const struct dl_phdr_info *object, void **reference) {
  const ElfW(Phdr) *relro = segment(object, PT_GNU_RELRO);
  uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)reference & -size;
  uintptr_t start = relro ? object->dlpi_addr + relro->p_vaddr : 0;
  bool guarded = relro && page >= (start & -size) && page < ((start + relro->p_memsz) & -size);
  if (mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0) return;
  *reference = NULL;
  if (guarded) mprotect((void *)page, size, PROT_READ);
}

static void clear_weak_refs_in(const struct dl_phdr_info *object) {
  const ElfW(Rela) *relocations = dynamic_table(object, DT_RELA);
  const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  size_t count = dynamic_value(object, DT_RELASZ) / sizeof *relocations;
  for (size_t i = dynamic_value(object, DT_RELACOUNT); i < count; i++) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    const char *name = names + symbol->st_name;
    if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK || strncmp(name, "MPI_", 4) != 0) {
      continue;
    }
    void **reference = (void **)(object->dlpi_addr + relocations[i].r_offset);
    if (is_ours(*reference) && !loader_function(name)) clear(object, reference);
  }
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads) {
  (void)size;
  *(unsigned long long *)loads = object->dlpi_adds;
  return 1;
}

void loader_clear_weak_refs(void) {
  static unsigned long long seen;
  unsigned long long loads = 0;
  dl_iterate_phdr(count_loads, &loads);
  if (__atomic_exchange_n(&seen, loads, __ATOMIC_RELAXED) == loads) return;
  struct objects objects = loaded();
  for (size_t i = 0; i < objects.count; i++) clear_weak_refs_in(&objects.all[i]);
  free(objects.all);
}
