/*
 * The kernel always calls on_signal for the five signals of a crash. The program sees and sets its own actions as
 * before, through the functions that this file interposes, and on_signal calls its handlers. Only a signal whose
 * action is the default one is recorded, so a handler that recovers, as the JVM's does, pays for no stack trace.
 *
 * Caveat: a library can reach glibc's sigaction directly, as UCX does. Its handler then replaces on_signal, and the
 * crash is recorded when that handler restores the earlier action and raises the signal again.
 */
#include "backtrace.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's own sigaction, under the name that nobody interposes. */
extern int __sigaction(int, const struct sigaction *, struct sigaction *);

typedef void (*handler_t)(int, siginfo_t *, void *);

/* The flags in which the kernel's action differs from the program's. */
#define OWN_FLAGS (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/* The program's actions. A null handler is SIG_DFL. */
static struct {
  _Atomic(handler_t) handler;
  _Atomic int flags;
} actions[NSIG];

/* The process that owns `actions`. A child of vfork shares their memory, but has its own actions in the kernel. */
static pid_t owner;

/* Whether the program has set a signal stack. It may be too small for handlers that have not asked for it. */
static _Atomic bool has_own_stack;

static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t);
static sighandler_t (*next_sysv_signal)(int, sighandler_t);

static PER_THREAD struct fault fault;
static PER_THREAD bool in_handler;

static void on_signal(int number, siginfo_t *info, void *context);

/* Before 2.25, glibc's getpid gives a cached value. */
static pid_t own_pid(void) { return syscall(SYS_getpid); }

static bool is_crash(int number) {
  for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) {
    if (number == crash_signals[i]) return true;
  }
  return false;
}

static bool is_managed(int number) { return is_crash(number) && owner == own_pid(); }

static void set_action(int number, const struct sigaction *wanted) {
  struct sigaction installed = *wanted;
  /* An ignored signal must stay ignored across exec. */
  if (wanted->sa_handler != SIG_IGN && wanted->sa_sigaction != on_signal) {
    actions[number].flags = wanted->sa_flags & OWN_FLAGS;
    actions[number].handler = wanted->sa_sigaction;
    installed.sa_sigaction = on_signal;
    int stack = has_own_stack && wanted->sa_handler != SIG_DFL ? wanted->sa_flags & SA_ONSTACK : SA_ONSTACK;
    installed.sa_flags = (wanted->sa_flags & ~OWN_FLAGS) | SA_SIGINFO | stack;
  }
  __sigaction(number, &installed, NULL);
}

/* Puts on_signal in front of an action that was set without this library. */
static void adopt_action(int number) {
  struct sigaction current;
  if (__sigaction(number, NULL, &current) == 0 && current.sa_sigaction != on_signal) set_action(number, &current);
}

static bool is_on_signal_stack(const ucontext_t *context) {
  return (uintptr_t)SP(context) - (uintptr_t)context->uc_stack.ss_sp < context->uc_stack.ss_size;
}

/* A signal that a thread sends itself arrives at the end of a system call, unless a handler has held it back. */
static bool follows_system_call(const ucontext_t *context) {
#if defined(__x86_64__)
  return context->uc_mcontext.gregs[REG_RCX] == PC(context);
#else
  const uint32_t svc = 0xd4000001;
  return PC(context) != FAULT_ADDRESS(context) && ((const uint32_t *)PC(context))[-1] == svc;
#endif
}

/* Sets this thread's `fault`, unless the signal only follows from that one. Returns whether a handler of it runs. */
static bool note_fault(int number, const siginfo_t *info, ucontext_t *context) {
  if (in_handler && is_on_signal_stack(context)) return true;
  bool sent = info->si_code <= 0;
  bool raised = sent && info->si_pid == own_pid();
  bool same_place = fault.pc == (uintptr_t)PC(context) && fault.sp == (uintptr_t)SP(context);
  if (raised && same_place && fault.signal == number) {
    fault.context = context;
    return false;
  }
  fault = (struct fault){.signal = number,
                         .code = info->si_code,
                         .sender = sent ? info->si_pid : 0,
                         .address = sent ? 0 : (uintptr_t)info->si_addr,
                         .pc = PC(context),
                         .sp = SP(context),
                         .context = context};
  if (raised && number != SIGABRT && !follows_system_call(context)) {
    /* A handler that replaced on_signal has raised its signal again. The registers still describe the fault. */
    fault.sender = 0;
    fault.address = number == SIGSEGV || number == SIGBUS ? FAULT_ADDRESS(context) : PC(context);
  }
  return false;
}

/* The signal is blocked until on_signal returns, so a core file has the registers that it would have had. */
static void take_default_action(int number) {
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, number);
  sigprocmask(SIG_BLOCK, &own, NULL);
  __sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  raise(number);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  record_leave_unwinder();
  bool nested = note_fault(number, info, context);
  handler_t handler = actions[number].handler;
  if (!handler) {
    record_write(&fault, number, true);
    take_default_action(number);
    return;
  }
  if (actions[number].flags & SA_RESETHAND) actions[number].handler = NULL;
  in_handler = true;
  /* A handler that takes one argument ignores the registers of the other two. */
  handler(number, info, context);
  int error = errno;
  /* After a handler has returned, abort restores the default action by a call that cannot be interposed. */
  if (number == SIGABRT && info->si_code <= 0 && info->si_pid == own_pid()) record_write(&fault, number, false);
  in_handler = nested;
  if (is_managed(number)) adopt_action(number);
  errno = error;
}

/* Other libraries' constructors may set actions before this library's constructor has run. */
static void find_next(void) {
  if (next_sigaction) return;
  next_signal = dlsym(RTLD_NEXT, "signal");
  next_sysv_signal = dlsym(RTLD_NEXT, "sysv_signal");
  next_sigaction = dlsym(RTLD_NEXT, "sigaction");
}

static int exchange_action(int number, const struct sigaction *wanted, struct sigaction *old) {
  struct sigaction current;
  if (__sigaction(number, NULL, &current) != 0) return -1;
  if (current.sa_sigaction == on_signal) {
    current.sa_sigaction = actions[number].handler;
    current.sa_flags = (current.sa_flags & ~OWN_FLAGS) | actions[number].flags;
  }
  if (wanted) set_action(number, wanted);
  if (old) *old = current;
  return 0;
}

static sighandler_t exchange_handler(int number, sighandler_t handler, int flags) {
  struct sigaction old;
  return exchange_action(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old) == 0
             ? old.sa_handler
             : SIG_ERR;
}

EXPORTED int sigaction(int number, const struct sigaction *wanted, struct sigaction *old) {
  find_next();
  return is_managed(number) ? exchange_action(number, wanted, old) : next_sigaction(number, wanted, old);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
  find_next();
  return is_managed(number) && handler != SIG_ERR ? exchange_handler(number, handler, SA_RESTART)
                                                  : next_signal(number, handler);
}

/* This is what `signal` means in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) {
  find_next();
  return is_managed(number) && handler != SIG_ERR ? exchange_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                                  : next_sysv_signal(number, handler);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler) { return __sysv_signal(number, handler); }

EXPORTED int sigaltstack(const stack_t *wanted, stack_t *old) {
  int result = syscall(SYS_sigaltstack, wanted, old);
  if (result == 0 && wanted && !(wanted->ss_flags & SS_DISABLE) && !has_own_stack && owner == own_pid()) {
    has_own_stack = true;
    for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) {
      struct sigaction current;
      if (exchange_action(crash_signals[i], NULL, &current) == 0) set_action(crash_signals[i], &current);
    }
  }
  return result;
}

static void become_owner(void) { owner = own_pid(); }

__attribute__((constructor)) static void start(void) {
  find_next();
  if (!record_prepare()) return;
  stacks_enable();
  become_owner();
  pthread_atfork(NULL, NULL, become_owner);
  for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) adopt_action(crash_signals[i]);
}
