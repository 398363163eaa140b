/* This process and its children: identity, limits, signals and waiting. spawn.c starts a child. */
#include <arpa/inet.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "jni_support.h"

/* The oldest headers that we build with lack it. Calls added since Linux 5.1 have one number on all CPUs. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* Twice the most that Linux can be built for. */
#define MAX_CPUS 16384

LIBC(jint, getpid) { return getpid(); }
LIBC(jint, getpgrp) { return getpgrp(); }
LIBC(jint, geteuid) { return (jint)geteuid(); }
LIBC(jint, getegid) { return (jint)getegid(); }
LIBC(jint, setsid) { return result_of(setsid()); }
LIBC(jint, umask, jint mask) { return (jint)umask((mode_t)mask); }

LIBC(jbyteArray, gethostname) {
  char name[HOST_NAME_MAX + 1] = {0};
  gethostname(name, sizeof name);
  return java_bytes(env, name, strnlen(name, sizeof name));
}

LIBC(jint, getrlimit, jint resource, jlongArray fields) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) < 0) return -errno;
  PUT_LONGS(fields, (jlong)limit.rlim_cur, (jlong)limit.rlim_max);
  return 0;
}

LIBC(jint, setrlimit, jint resource, jlong soft, jlong hard) {
  return result_of(setrlimit(resource, &(struct rlimit){.rlim_cur = (rlim_t)soft, .rlim_max = (rlim_t)hard}));
}

LIBC(jbyteArray, schedGetaffinity) {
  unsigned long mask[MAX_CPUS / LONG_BIT];
  return sched_getaffinity(0, sizeof mask, (cpu_set_t *)mask) < 0 ? NULL : java_bytes(env, mask, sizeof mask);
}

LIBC(jint, kill, jint pid, jint number) { return result_of(kill(pid, number)); }
LIBC(void, raise, jint number) { raise(number); }
LIBC(void, signal, jint number, jboolean ignored) { signal(number, ignored ? SIG_IGN : SIG_DFL); }

LIBC(jboolean, isIgnored, jint number) {
  struct sigaction action;
  return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static volatile int signal_pipe;

static void write_signal(int number, siginfo_t *info, void *context) {
  int saved = errno;
  int sent = info->si_code <= 0; /* by a process, and not by the kernel */
  uint32_t fields[] = {htonl(number), htonl(sent ? info->si_pid : -1), htonl(sent ? info->si_uid : geteuid())};
  (void)!write(signal_pipe, fields, sizeof fields);
  errno = saved;
}

LIBC(jint, catchSignal, jint number, jint pipe) {
  signal_pipe = pipe;
  struct sigaction action = {.sa_sigaction = write_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  return result_of(sigaction(number, &action, NULL));
}

LIBC(jint, pidfdOpen, jint pid) { return result_of(syscall(SYS_pidfd_open, pid, 0)); }

LIBC(jint, ptrace, jint request, jint pid, jint data) {
  return result_of(ptrace(request, pid, NULL, (void *)(long)data));
}

LIBC(jint, waitid, jint type, jint id, jint options, jintArray fields) {
  siginfo_t info = {0};
  jint result = RETRIED(waitid(type, (id_t)id, &info, options));
  PUT_INTS(fields, info.si_code, info.si_status);
  return result < 0 ? result : info.si_pid;
}

static jlong micros(struct timeval time) { return time.tv_sec * 1000000LL + time.tv_usec; }

LIBC(jint, wait4, jint pid, jint options, jlongArray fields) {
  int status;
  struct rusage usage;
  jint result = RETRIED(wait4(pid, &status, options, &usage));
  if (result > 0) {
    PUT_LONGS(fields, WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
              micros(usage.ru_utime) + micros(usage.ru_stime), usage.ru_maxrss);
  }
  return result;
}
