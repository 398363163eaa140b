/*
 * bin/convene: starts a JVM in this process and runs Main in it.
 *
 *   1. It notes what the caller gave it: arguments, variables and open file descriptors. Main gets these as bytes,
 *      because a JVM replaces bytes that are not text, and Linux before 4.2 cuts /proc/self/cmdline at 4 KB.
 *   2. It removes from this process whatever would disturb a JVM (environment.c). The ranks still get all of it.
 *   3. It starts the JVM with the options in conf/jvm.options, on a new thread, and exits with Main's result.
 *      A Node also gets those in conf/node.options, and a pool of many jobs those in conf/pool.options.
 *
 * Caveats:
 *   - Until the JVM is up, stdout is a copy of stderr, because a JVM that cannot start writes to stdout.
 *   - A file descriptor that the caller left open is never closed or replaced.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "environment.h"
#include "failure.h"

/* The AOT cache holds the jars' paths, so lib is reached through this descriptor wherever the installation is.
 * If the caller uses this number, another one serves, and links start more slowly.
 * scripts/training-jvm has the same number. */
enum { LIB_DESCRIPTOR = 40 };

/* The JVM's default is 1 MB on x86-64 and 2 MB on aarch64. glibc's default depends on `ulimit -s`. */
enum { STACK_SIZE = 2 << 20 };

/* The JVM opens a jar when it first needs a class from it. Without a free descriptor, it cannot even report that. */
enum { JVM_DESCRIPTORS = 24 };

static char *home;
static char executable[PATH_MAX];
static char **arguments, **variables;
static jint *descriptors;
static int descriptor_count;
static JavaVMInitArgs jvm_arguments = {.version = JNI_VERSION_21};

/* A closed standard descriptor would be taken by one of the JDK's own files. */
static void open_standard_descriptors(void) {
  for (int descriptor = 0; descriptor <= 2; descriptor++) {
    if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", descriptor == 0 ? O_RDONLY : O_WRONLY) < 0) {
      fail("cannot open /dev/null: %m");
    }
  }
}

static void require_descriptors(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur < (rlim_t)descriptor_count + JVM_DESCRIPTORS) {
    fail("the limit on open files (ulimit -n %d) is too low", (int)limit.rlim_cur);
  }
}

/* Linux lists the descriptors in rising order. */
static void list_descriptors(void) {
  DIR *directory = opendir("/proc/self/fd");
  if (!directory) fail("cannot read /proc/self/fd: %m");
  for (struct dirent *entry; (entry = readdir(directory));) {
    int descriptor = atoi(entry->d_name);
    if (descriptor <= 2 || descriptor == dirfd(directory)) continue;
    descriptors = allocated(realloc(descriptors, (descriptor_count + 1) * sizeof *descriptors));
    descriptors[descriptor_count++] = descriptor;
  }
  closedir(directory);
}

/* The path of lib that the JVM uses. It has no colon, which a class path could not hold. */
static char *open_lib(void) {
  int opened = open(format("%s/lib", home), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) fail_to_start("cannot open %s/lib: %m", home);
  int moved = fcntl(opened, F_DUPFD_CLOEXEC, LIB_DESCRIPTOR);
  if (moved >= 0) close(opened);
  return format("/proc/self/fd/%d", moved >= 0 ? moved : opened);
}

static void add_option(char *text, void *hook) {
  int count = ++jvm_arguments.nOptions;
  jvm_arguments.options = allocated(realloc(jvm_arguments.options, count * sizeof(JavaVMOption)));
  jvm_arguments.options[count - 1] = (JavaVMOption){text, hook};
}

static void read_options(const char *name, const char *lib) {
  char *path = format("%s/conf/%s.options", home, name);
  FILE *file = fopen(path, "re");
  if (!file) fail_to_start("cannot read %s: %m", path);
  char *line = NULL;
  for (size_t size = 0; getline(&line, &size, file) >= 0;) {
    line[strcspn(line, "\n")] = '\0';
    if (line[0] == '\0' || line[0] == '#') continue;
    char *option = "", *rest = line;
    for (char *mark; (mark = strstr(rest, "$LIB")); rest = mark + strlen("$LIB")) {
      option = format("%s%.*s%s", option, (int)(mark - rest), rest, lib);
    }
    add_option(format("%s%s", option, rest), NULL);
  }
  fclose(file);
}

/* A JVM cannot start in a directory that has no path, such as a deleted one. Returns the way back, or -1. */
static int leave_deleted_directory(void) {
  char path[PATH_MAX];
  if (getcwd(path, sizeof path)) return -1;
  int directory = open(".", O_PATH | O_CLOEXEC);
  if (directory < 0 || chdir("/") < 0) fail_to_start("cannot use the working directory: %m");
  add_option("-Duser.dir=/proc/self/cwd", NULL);
  return directory;
}

static volatile int jvm_is_up;

/* A JVM that cannot start may exit, abort or crash. */
static void on_jvm_end(void) {
  if (!jvm_is_up) fail_to_start("the JVM could not start");
}

/* A status above 128 means that a thread of the JVM took a signal before await_ending_signal could. */
static void on_jvm_exit(int status, void *unused) {
  (void)unused;
  if (status <= 128) on_jvm_end();
}

/* A running JVM passes a fault on to this handler once. The instruction then faults again, and the JVM reports it. */
static void on_jvm_fault(int signal) {
  if (!jvm_is_up) fail_to_start("the JVM could not start: %s", strsignal(signal));
}

static void *load(const char *library, int scope) {
  void *handle = dlopen(format("%s/runtime/lib/%s", home, library), RTLD_LAZY | scope);
  if (!handle) fail_to_start("cannot load the JVM: %s", dlerror());
  return handle;
}

static JNIEnv *start_jvm(void) {
  /* The JVM splits its own path at a colon, and then exits with status 1. */
  char *runtime = realpath(format("%s/runtime", home), NULL);
  if (runtime && strchr(runtime, ':')) fail("a JVM cannot run from a path with a colon: %s", runtime);
  __typeof__(JNI_CreateJavaVM) *create = dlsym(load("server/libjvm.so", RTLD_GLOBAL), "JNI_CreateJavaVM");
  if (!create) fail("cannot load the JVM: %s", dlerror());
  /* The JVM loads this one before it knows its abort hook, and would exit with status 1 if that failed. */
  load("libjimage.so", RTLD_LOCAL);

  on_exit(on_jvm_exit, NULL);
  add_option("abort", on_jvm_end);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_jvm_fault, .sa_flags = SA_RESETHAND}, NULL);
  add_option(format("-Dconvene.home=%s", home), NULL);
  add_option(format("-Dconvene.executable=%s", executable), NULL);
  char *lib = open_lib();
  read_options("jvm", lib);
  const char *role = arguments[0] ? arguments[0] : "";
  if (strcmp(role, "--serve-node") == 0) {
    read_options("node", lib);
    /* A scheduler's warning is for the ranks, and may come before Java has its handlers. */
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
  }
  int serves = strcmp(role, "pool") == 0 && arguments[1] && strcmp(arguments[1], "serve") == 0;
  if (serves || strcmp(role, "--serve-pool") == 0 || strcmp(role, "batch") == 0) read_options("pool", lib);
  int directory = leave_deleted_directory();
  int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  if (output < 0) fail_to_start("cannot copy stdout: %m");
  dup2(STDERR_FILENO, STDOUT_FILENO);

  JavaVM *jvm;
  JNIEnv *env;
  if (create(&jvm, (void **)&env, &jvm_arguments) != JNI_OK) on_jvm_end();

  dup2(output, STDOUT_FILENO);
  close(output);
  if (directory >= 0 && (fchdir(directory) < 0 || close(directory) < 0)) fail("cannot use the working directory: %m");
  return env;
}

static void check_exception(JNIEnv *env) {
  if (!(*env)->ExceptionCheck(env)) return;
  (*env)->ExceptionDescribe(env);
  fail_to_start("the JVM could not run Convene");
}

/* A byte[][] of a list that ends with NULL. */
static jobjectArray byte_arrays(JNIEnv *env, char **strings) {
  jclass type = (*env)->FindClass(env, "[B");
  check_exception(env);
  jobjectArray arrays = (*env)->NewObjectArray(env, count_strings(strings), type, NULL);
  check_exception(env);
  for (int i = 0; strings[i]; i++) {
    jsize length = strlen(strings[i]);
    jbyteArray bytes = (*env)->NewByteArray(env, length);
    check_exception(env);
    (*env)->SetByteArrayRegion(env, bytes, 0, length, (jbyte *)strings[i]);
    (*env)->SetObjectArrayElement(env, arrays, i, bytes);
    (*env)->DeleteLocalRef(env, bytes);
  }
  return arrays;
}

static void *run_main(void *unused) {
  (void)unused;
  JNIEnv *env = start_jvm();
  jclass main_class = (*env)->FindClass(env, "dev/convene/cli/Main");
  check_exception(env);
  jmethodID run = (*env)->GetStaticMethodID(env, main_class, "run", "([[B[[B[I)I");
  check_exception(env);
  jintArray inherited = (*env)->NewIntArray(env, descriptor_count);
  check_exception(env);
  (*env)->SetIntArrayRegion(env, inherited, 0, descriptor_count, descriptors);
  jobjectArray words = byte_arrays(env, arguments), assignments = byte_arrays(env, variables);

  jvm_is_up = 1;
  jint status = (*env)->CallStaticIntMethod(env, main_class, run, words, assignments, inherited);
  check_exception(env);
  /* Nothing is left to clean up. The JVM's own exit would wait, 10 ms at a time, for its compiler threads. */
  _exit(status);
}

/* The installation that a path of bin/convene lies in. */
static char *home_of(const char *program) {
  char *directory = format("%s", program);
  for (int level = 0; level < 2; level++) {
    char *slash = strrchr(directory, '/');
    if (slash) *slash = '\0';
  }
  return directory;
}

/* This program's path. Other hosts get it too, and a symbolic link such as /home may lead elsewhere there.
 * So the caller's spelling is kept if it is absolute and names this installation. */
static const char *find_program(void) {
  if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0) fail("cannot read /proc; it must be mounted");
  const char *spelled = (const char *)getauxval(AT_EXECFN);
  char spelled_home[PATH_MAX];
  if (!spelled || spelled[0] != '/' || !realpath(home_of(spelled), spelled_home)) return executable;
  return strcmp(spelled_home, home_of(executable)) == 0 ? spelled : executable;
}

/* A JVM that is still starting can answer these signals with an internal error. Linux offers a signal to the first
 * thread before any other, so that thread takes it, and passes it on only to a JVM that is up. */
static void await_ending_signal(void) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int *number = (const int[]){SIGHUP, SIGINT, SIGTERM, 0}; *number; number++) {
    struct sigaction action;
    sigaction(*number, NULL, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&ending, *number);
  }
  pthread_sigmask(SIG_BLOCK, &ending, NULL);
  siginfo_t info;
  int received = (int)TEMP_FAILURE_RETRY(sigwaitinfo(&ending, &info));
  if (!jvm_is_up) _exit(128 + received);
  pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
  /* Unlike raise, this keeps the sender, by which Slurm's signals are told from others. */
  syscall(SYS_rt_tgsigqueueinfo, getpid(), getpid(), received, &info);
}

int main(int count, char **words) {
  open_standard_descriptors();
  const char *program = find_program();
  home = home_of(program);
  arguments = words + (count > 0);
  variables = caller_variables();
  restart_without_loader_variables(program, words, variables);
  set_jvm_variables(variables);
  list_descriptors();
  require_descriptors();

  /* The JVM cannot put its guard pages on the first thread's stack, which grows on demand. */
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_t thread;
  errno = pthread_create(&thread, &attributes, run_main, NULL);
  if (errno) fail_to_start("cannot start a thread: %m");
  await_ending_signal();
  pthread_join(thread, NULL);
  fail("the main thread ended without a result");
}
