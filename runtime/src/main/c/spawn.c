/*
 * Starts a child process with vfork. The child sets itself up and then execs, in this order:
 *
 *   1. Its own process group, and its lifeline. From here on, Convene's death kills it. If Convene
 *      has died already, the child holds the pipe's last references, and step 3 kills it.
 *   2. Default signal actions and its three standard streams.
 *   3. It closes all other file descriptors. Close-on-exec would not do: while an exec stalls on a
 *      hung file system, the child would keep the lifelines of all other ranks open.
 *   4. CPU affinity, memory policy, directory, umask, resource limits and tracing.
 *
 * Until its exec the child runs in the JVM's memory, while the JVM's other threads go on. So it
 * makes only system calls, and signals stay blocked until no handler of the JVM is installed.
 */
#include <dirent.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "dev_convene_runtime_os_Spawn.h"
#include "jni_support.h"

/* The oldest headers that we build with lack it. Calls added since Linux 5.1 have one number on all CPUs. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define JAVA(name) dev_convene_runtime_os_Spawn_##name

struct child {
  const char *path, *directory;
  char **argv, **envp;
  jint *fds; /* stdin, stdout, stderr, the lifeline's two ends, a socket or -1 and its new number, then those to keep, in rising order */
  jsize fd_count;
  jlong *limits; /* resource, soft and hard, for each limit */
  jsize limit_count;
  jlong *cpus;
  jsize cpu_words;
  jlong *numa_nodes; /* a mask; with no words, the memory policy stays */
  jsize numa_words;
  int memory_mode;
  jint umask, tracer;
  bool held;
  /* The child writes these, and the parent reads them when vfork returns. */
  volatile int failed_step, error;
};

enum { LIFELINE = 3, SOCKET = 5, KEPT = 7 };

static int arm_lifeline(int end, int group) {
  return fcntl(end, F_SETOWN, -group) | fcntl(end, F_SETSIG, SIGKILL) | fcntl(end, F_SETFL, O_ASYNC);
}

static void reset_signals(void) {
  for (int number = 1; number < _NSIG; number++) {
    /* Ignoring a signal drops it if it is pending. A Ctrl-Z that was meant for Convene's process
     * group would otherwise stop the child before Convene knows its pid and can continue it. */
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) signal(number, SIG_IGN);
    /* glibc's own call refuses its two internal signals, which its posix_spawn leaves ignored. To
     * the kernel, a structure of zeros means SIG_DFL on every CPU. */
    syscall(SYS_rt_sigaction, number, &(struct sigaction){0}, NULL, _NSIG / 8);
  }
}

static bool is_kept(const struct child *child, int fd) {
  for (jsize i = KEPT; i < child->fd_count; i++) {
    if (child->fds[i] == fd) return true;
  }
  return fd <= STDERR_FILENO;
}

/* For Linux before 5.9. opendir would call malloc, which the child must not. */
static int close_listed(const struct child *child) {
  /* Frees a file descriptor for the list, in case all are in use. */
  close(child->fds[LIFELINE]);
  int list = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
  if (list < 0) return -1;
  char entries[8192] __attribute__((aligned(8)));
  for (long size; (size = syscall(SYS_getdents64, list, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      int fd = 0;
      for (const char *digit = ((struct dirent64 *)(entries + at))->d_name; *digit >= '0'; digit++) {
        fd = 10 * fd + *digit - '0';
      }
      if (fd != list && !is_kept(child, fd)) close(fd);
    }
  }
  return close(list);
}

static int close_others(const struct child *child) {
  unsigned first = STDERR_FILENO + 1;
  for (jsize i = KEPT; i <= child->fd_count; i++) {
    unsigned kept = i < child->fd_count ? (unsigned)child->fds[i] : UINT_MAX;
    if (first < kept && syscall(SYS_close_range, first, kept - 1, 0) < 0) return close_listed(child);
    first = kept + 1;
  }
  return 0;
}

/* Returns only if a step fails, and then says which. */
static int set_up_and_exec(const struct child *child) {
  if (setpgid(0, 0) < 0) return JAVA(STEP_SETUP);
  int group = getpgrp();
  if (arm_lifeline(child->fds[LIFELINE], group) < 0 || arm_lifeline(child->fds[LIFELINE + 1], group) < 0) {
    return JAVA(STEP_SETUP);
  }
  reset_signals();
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (child->fds[fd] >= 0 && dup2(child->fds[fd], fd) < 0) return JAVA(STEP_SETUP);
  }
  if (close_others(child) < 0) return JAVA(STEP_SETUP);
  for (jsize i = KEPT; i < child->fd_count; i++) {
    /* The socket is kept only until it has its new number. */
    if (child->fds[i] != child->fds[SOCKET]) fcntl(child->fds[i], F_SETFD, 0);
  }
  /* dup2 leaves close-on-exec set if the socket has that number already. */
  const jint *socket = child->fds + SOCKET;
  if (socket[0] >= 0 && (dup2(socket[0], socket[1]) < 0 || fcntl(socket[1], F_SETFD, 0) < 0)) return JAVA(STEP_SETUP);

  size_t mask_size = (size_t)child->cpu_words * sizeof *child->cpus;
  if (mask_size > 0 && sched_setaffinity(0, mask_size, (cpu_set_t *)child->cpus) < 0) return JAVA(STEP_BIND);
  /* The kernel reads one bit less than it is told. */
  unsigned long node_bits = (unsigned long)child->numa_words * 64 + 1;
  if (child->numa_words > 0 && syscall(SYS_set_mempolicy, child->memory_mode, child->numa_nodes, node_bits) < 0) {
    return JAVA(STEP_MEMORY);
  }
  if (chdir(child->directory) < 0) return JAVA(STEP_CHDIR);
  if (child->umask >= 0) umask((mode_t)child->umask);
  for (const jlong *limit = child->limits; limit < child->limits + child->limit_count; limit += 3) {
    struct rlimit values = {.rlim_cur = (rlim_t)limit[1], .rlim_max = (rlim_t)limit[2]};
    if (setrlimit((int)limit[0], &values) < 0) return JAVA(STEP_SETUP);
  }
  /* This fails where there is no Yama, and is not needed there. */
  if (child->tracer > 0) prctl(PR_SET_PTRACER, (unsigned long)child->tracer, 0, 0, 0);
  if (child->held && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0) return JAVA(STEP_TRACE);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execve(child->path, child->argv, child->envp);
  return JAVA(STEP_EXEC);
}

/*
 * vfork, and not clone: before 2.25, glibc's clone overwrites the calling thread's cached id when
 * the memory is shared. The function is not inlined, so the child changes no local of its caller.
 */
static __attribute__((noinline)) pid_t vfork_and_exec(struct child *child) {
  pid_t pid = vfork();
  if (pid == 0) {
    child->failed_step = set_up_and_exec(child);
    child->error = errno;
    _exit(127);
  }
  return pid;
}

static jint spawn(struct child *child) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  jint result = result_of(vfork_and_exec(child));
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (result > 0 && child->error != 0) {
    TEMP_FAILURE_RETRY(waitpid(result, NULL, 0));
    result = -child->error;
  }
  return result;
}

/* A malloc'd array of the strings in a block that ends each with a NUL. The array ends with NULL. */
static char **split(JNIEnv *env, jbyteArray block) {
  size_t size = (size_t)(*env)->GetArrayLength(env, block), count = 0;
  char *text = malloc(size + 1);
  if (text == NULL) return NULL;
  (*env)->GetByteArrayRegion(env, block, 0, (jsize)size, (jbyte *)text);
  for (size_t at = 0; at < size; at += strlen(text + at) + 1) count++;
  char **strings = malloc((count + 1) * sizeof *strings + size);
  if (strings != NULL) {
    char *next = memcpy(strings + count + 1, text, size);
    for (size_t i = 0; i < count; i++, next += strlen(next) + 1) strings[i] = next;
    strings[count] = NULL;
  }
  free(text);
  return strings;
}

JNIEXPORT jint JNICALL Java_dev_convene_runtime_os_Spawn_vforkAndExec(
    JNIEnv *env, jclass cls, jbyteArray path, jbyteArray argv, jbyteArray envp, jbyteArray directory, jintArray fds,
    jlongArray limits, jint mask, jlongArray cpus, jlongArray numa_nodes, jboolean interleaved, jint tracer,
    jboolean held, jintArray failed_step) {
  jsize fd_count = (*env)->GetArrayLength(env, fds), limit_count = (*env)->GetArrayLength(env, limits),
        cpu_words = (*env)->GetArrayLength(env, cpus), numa_words = (*env)->GetArrayLength(env, numa_nodes);
  jint fd_values[fd_count];
  jlong limit_values[limit_count + 1], cpu_values[cpu_words + 1], numa_values[numa_words + 1];
  (*env)->GetIntArrayRegion(env, fds, 0, fd_count, fd_values);
  (*env)->GetLongArrayRegion(env, limits, 0, limit_count, limit_values);
  (*env)->GetLongArrayRegion(env, cpus, 0, cpu_words, cpu_values);
  (*env)->GetLongArrayRegion(env, numa_nodes, 0, numa_words, numa_values);
  struct child child = {.path = PATH(path),
                        .directory = PATH(directory),
                        .argv = split(env, argv),
                        .envp = split(env, envp),
                        .fds = fd_values,
                        .fd_count = fd_count,
                        .limits = limit_values,
                        .limit_count = limit_count,
                        .cpus = cpu_values,
                        .cpu_words = cpu_words,
                        .numa_nodes = numa_values,
                        .numa_words = numa_words,
                        .memory_mode = interleaved ? MPOL_INTERLEAVE : MPOL_BIND,
                        .umask = mask,
                        .tracer = tracer,
                        .held = held,
                        .failed_step = JAVA(STEP_EXEC)};
  jint result = child.argv == NULL || child.envp == NULL ? -ENOMEM : spawn(&child);
  free(child.argv);
  free(child.envp);
  PUT_INTS(failed_step, child.failed_step);
  return result;
}
