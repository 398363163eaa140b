#include "loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

static const char *our_file(void) {
  static const char here;
  return loader_file(&here);
}

static bool is_ours(const void *address) { return strcmp(loader_file(address), our_file()) == 0; }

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

static bool holds(const struct dl_phdr_info *object, uintptr_t address) {
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    if (part->p_type == PT_LOAD && address - object->dlpi_addr - part->p_vaddr < part->p_memsz) return true;
  }
  return false;
}

static bool find_object(uintptr_t address, struct dl_phdr_info *object) {
  struct objects objects = loaded();
  bool found = false;
  for (size_t i = 0; i < objects.count && !found; i++) {
    *object = objects.all[i];
    found = holds(object, address);
  }
  free(objects.all);
  return found;
}

static int64_t build_id(const struct dl_phdr_info *object) {
  int64_t id = 0;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *notes = &object->dlpi_phdr[i];
    uintptr_t at = object->dlpi_addr + notes->p_vaddr, end = at + notes->p_memsz, pad = notes->p_align == 8 ? 7 : 3;
    while (notes->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < end && holds(object, at)) {
      const ElfW(Nhdr) *note = (const void *)at;
      uintptr_t value = (at + sizeof *note + note->n_namesz + pad) & ~pad;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && note->n_descsz >= sizeof id &&
          memcmp(note + 1, "GNU", 4) == 0) {
        memcpy(&id, (const void *)value, sizeof id);
        return id;
      }
      at = (value + note->n_descsz + pad) & ~pad;
    }
  }
  return id;
}

bool loader_find_file(uintptr_t address, struct loaded_file *file) {
  struct dl_phdr_info object;
  struct stat status;
  if (!find_object(address, &object)) return false;
  const char *name = *object.dlpi_name ? object.dlpi_name : "/proc/self/exe";
  if (!realpath(name, file->path)) {
    snprintf(file->path, sizeof file->path, "%s", *object.dlpi_name ? name : program_invocation_name);
  }
  if (stat(name, &status) == 0) {
    file->size = status.st_size;
    file->modified = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
  }
  file->key = (uintptr_t)object.dlpi_phdr;
  file->bias = object.dlpi_addr;
  file->build_id = build_id(&object);
  return true;
}

/* Changes a reference. The loader has made the whole pages of the RELRO segment read-only. */
static void set_reference(const struct dl_phdr_info *object, void **reference, void *value) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  const ElfW(Phdr) *relro = segment(object, PT_GNU_RELRO);
  uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)reference & -size;
  uintptr_t start = relro ? object->dlpi_addr + relro->p_vaddr : 0;
  bool guarded = relro && page >= (start & -size) && page < ((start + relro->p_memsz) & -size);
  pthread_mutex_lock(&lock);
  if (mprotect((void *)page, size, PROT_READ | PROT_WRITE) == 0) {
    __atomic_store_n(reference, value, __ATOMIC_RELAXED);
    if (guarded) mprotect((void *)page, size, PROT_READ);
  }
  pthread_mutex_unlock(&lock);
}

/* Returns the value that a reference to a symbol of another object is to have. */
typedef void *reference_rule(const char *name, bool weak, void *value);

static void rewrite_references(const struct dl_phdr_info *object, int64_t table, int64_t size, reference_rule *rule) {
  const ElfW(Rela) *relocations = dynamic_table(object, table);
  const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  size_t count = dynamic_value(object, size) / sizeof *relocations;
  for (size_t i = table == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0; i < count; i++) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (symbol->st_shndx != SHN_UNDEF || !symbol->st_name) continue;
    void **reference = (void **)(object->dlpi_addr + relocations[i].r_offset);
    void *value = rule(names + symbol->st_name, ELF64_ST_BIND(symbol->st_info) == STB_WEAK, *reference);
    if (value != *reference) set_reference(object, reference, value);
  }
}

static void *without_absent_function(const char *name, bool weak, void *value) {
  return weak && strncmp(name, "MPI_", 4) == 0 && is_ours(value) && !loader_function(name) ? NULL : value;
}

static void *with_export_for_pmpi(const char *name, bool weak, void *value) {
  if (weak || strncmp(name, "PMPI_", 5) != 0) return value;
  void *ours = dlopen(our_file(), RTLD_LAZY | RTLD_NOLOAD), *twin = ours ? dlsym(ours, name + 1) : NULL;
  if (ours) dlclose(ours);
  return twin ? twin : value;
}

void loader_redirect_pmpi(const void *address) {
  static const void *done;
  struct dl_phdr_info object;
  if (!find_object((uintptr_t)address, &object) || __atomic_load_n(&done, __ATOMIC_ACQUIRE) == object.dlpi_phdr) return;
  rewrite_references(&object, DT_RELA, DT_RELASZ, with_export_for_pmpi);
  rewrite_references(&object, DT_JMPREL, DT_PLTRELSZ, with_export_for_pmpi);
  dlerror();
  __atomic_store_n(&done, object.dlpi_phdr, __ATOMIC_RELEASE);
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
  for (size_t i = 0; i < objects.count; i++) {
    rewrite_references(&objects.all[i], DT_RELA, DT_RELASZ, without_absent_function);
  }
  free(objects.all);
}
