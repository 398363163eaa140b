/*
 * Writes the record of a crash to the file $CONVENE_BACKTRACE followed by the pid. It runs in a signal handler, perhaps
 * on a small stack and with a damaged heap, so it uses neither stdio nor malloc. All numbers are hexadecimal:
 *
 *   convene-crash 1
 *   process PID PARENT THREAD FATAL_SIGNAL NANOSECONDS
 *   fault SIGNAL CODE SENDER ADDRESS PC SP
 *   frame PC INTERRUPTED LOAD_BIAS          one for each frame, innermost first
 *   maps                                    and then a copy of /proc/self/maps
 *
 * The unwinder is libgcc's, linked statically. Loading libgcc_s at the start would keep a program from getting its own
 * newer one, and loading it in the handler would call malloc.
 */
#include "backtrace.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

enum { MAX_FRAMES = 512, HEX_DIGITS = 16, WAIT_MILLIS = 5000 };

static char path[PATH_MAX];
static size_t prefix_length;

/* The thread that has set this flag may use the variables below it. */
static atomic_flag writing = ATOMIC_FLAG_INIT;
static int file, frames;
static char buffer[4096];
static sigjmp_buf unwinder_exit;

static PER_THREAD bool unwinding;

bool record_prepare(void) {
  const char *prefix = getenv("CONVENE_BACKTRACE");
  if (!prefix || strlen(prefix) + HEX_DIGITS >= sizeof path) return false;
  prefix_length = stpcpy(path, prefix) - path;
  return true;
}

struct module {
  uintptr_t pc, bias;
  void *eh_frame;
};

static int match_module(struct dl_phdr_info *info, size_t size, void *sought) {
  (void)size;
  struct module *module = sought;
  bool holds = false;
  void *eh_frame = NULL;
  for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
    uintptr_t start = info->dlpi_addr + segment->p_vaddr;
    holds |= segment->p_type == PT_LOAD && module->pc - start < segment->p_memsz;
    if (segment->p_type == PT_GNU_EH_FRAME) eh_frame = (void *)start;
  }
  if (holds) *module = (struct module){module->pc, info->dlpi_addr, eh_frame};
  return holds;
}

static struct module module_of(uintptr_t pc) {
  struct module module = {.pc = pc};
  dl_iterate_phdr(match_module, &module);
  return module;
}

/* The start of glibc's struct dl_find_object. */
struct found_object {
  unsigned long long flags;
  void *map_start, *map_end, *link_map, *eh_frame;
};

/* A libgcc that was built for glibc 2.35 or later calls _dl_find_object, which older ones lack. */
int find_object(void *pc, struct found_object *found) __asm__("_dl_find_object");

int find_object(void *pc, struct found_object *found) {
  *found = (struct found_object){.eh_frame = module_of((uintptr_t)pc).eh_frame};
  return found->eh_frame ? 0 : -1;
}

static char *append_hex(char *end, uint64_t value) {
  int digits = 1;
  while (digits < HEX_DIGITS && value >> 4 * digits) digits++;
  while (digits--) *end++ = "0123456789abcdef"[value >> 4 * digits & 15];
  return end;
}

static bool write_buffer(size_t length) { return write(file, buffer, length) == (ssize_t)length; }

static void write_line(const char *name, size_t count, const uint64_t *values) {
  char *end = stpcpy(buffer, name);
  for (size_t i = 0; i < count; i++) {
    *end++ = ' ';
    end = append_hex(end, values[i]);
  }
  *end++ = '\n';
  write_buffer(end - buffer);
}

static _Unwind_Reason_Code write_frame(struct _Unwind_Context *frame, void *unused) {
  (void)unused;
  int interrupted;
  uintptr_t pc = _Unwind_GetIPInfo(frame, &interrupted);
  if (pc) write_line("frame", 3, (uint64_t[]){pc, interrupted, module_of(pc).bias});
  return ++frames < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void record_leave_unwinder(void) {
  if (unwinding) siglongjmp(unwinder_exit, 1);
}

/* A call through a bad pointer has no frame to unwind, so the context is made to look as if that call had returned. */
static void return_to_caller(ucontext_t *context) {
#if defined(__x86_64__)
  PC(context) = *(greg_t *)SP(context) - 1;
  SP(context) += sizeof(greg_t);
#else
  PC(context) = context->uc_mcontext.regs[30] - 1;
#endif
}

static void write_frames(const struct fault *fault) {
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  sigaddset(&faults, SIGBUS);
  /* A signal that a handler has raised again would arrive as soon as it is unblocked. */
  sigset_t pending;
  sigpending(&pending);
  if (sigismember(&pending, SIGSEGV)) sigdelset(&faults, SIGSEGV);
  if (sigismember(&pending, SIGBUS)) sigdelset(&faults, SIGBUS);
  frames = 0;
  if (!sigsetjmp(unwinder_exit, true)) {
    unwinding = true;
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
    if (fault->signal == SIGSEGV && !fault->sender && fault->address == fault->pc) return_to_caller(fault->context);
    _Unwind_Backtrace(write_frame, NULL);
    /* This blocks the two signals again. */
    siglongjmp(unwinder_exit, 1);
  }
  unwinding = false;
  PC(fault->context) = fault->pc;
  SP(fault->context) = fault->sp;
}

static void write_maps(void) {
  write_line("maps", 0, NULL);
  int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  ssize_t length;
  while ((length = read(maps, buffer, sizeof buffer)) > 0 && write_buffer(length)) {}
  close(maps);
}

void record_write(const struct fault *fault, int fatal_signal, bool last) {
  /* If two threads crash at once, the second must neither end the process early nor replace the first one's record. */
  for (int waited = 0; atomic_flag_test_and_set(&writing); waited++) {
    if (waited == WAIT_MILLIS) return;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  pid_t pid = syscall(SYS_getpid);
  *append_hex(path + prefix_length, pid) = '\0';
  if ((file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) >= 0) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    write_line("convene-crash", 1, (uint64_t[]){1});
    uint64_t nanos = now.tv_sec * 1000000000 + now.tv_nsec;
    write_line("process", 5, (uint64_t[]){pid, getppid(), syscall(SYS_gettid), fatal_signal, nanos});
    write_line("fault", 6,
               (uint64_t[]){fault->signal, fault->code, fault->sender, fault->address, fault->pc, fault->sp});
    write_frames(fault);
    write_maps();
    close(file);
  }
  if (!last) atomic_flag_clear(&writing);
}
