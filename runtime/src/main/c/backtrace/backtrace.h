/*
 * libconvene-backtrace.so, which --backtrace preloads into every rank. When a process is about to die of a crash, it
 * writes the addresses of its stack to a file. The Node turns those into source lines; see CrashRecord.java.
 *
 * signals.c stands between the kernel and the program's handlers, stacks.c gives each thread a stack for signals, and
 * record.c writes the file.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define EXPORTED __attribute__((visibility("default")))

/* Any other model of thread-local storage may call malloc in a signal handler. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#if defined(__x86_64__)
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define FAULT_ADDRESS(context) ((context)->uc_mcontext.gregs[REG_CR2])
#elif defined(__aarch64__)
#define PC(context) ((context)->uc_mcontext.pc)
#define SP(context) ((context)->uc_mcontext.sp)
#define FAULT_ADDRESS(context) ((context)->uc_mcontext.fault_address)
#else
#error "the registers of this processor are not known"
#endif

/* The signal with which a crash began. A program's handler may end the process with another. */
struct fault {
  int signal;
  int code;
  /* The process that sent the signal, or 0 if it came from the kernel. */
  pid_t sender;
  uintptr_t address, pc, sp;
  ucontext_t *context;
};

/* Reads from the environment where the record goes, and returns false if that is not said. */
bool record_prepare(void);

/* After the `last` record, a thread that calls this waits for the process to die. */
void record_write(const struct fault *fault, int fatal_signal, bool last);

/* Does not return if this thread has faulted while record_write followed a damaged stack. */
void record_leave_unwinder(void);

/* Gives the calling thread an alternate signal stack, and from now on each new thread too. */
void stacks_enable(void);
