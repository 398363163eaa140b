/* The constants of the C headers, by name, so that Java holds no number that depends on the CPU. */
#include <fcntl.h>
#include <locale.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/poll.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include "jni_support.h"

#define C(name) {#name, name}

static const struct {
  const char *name;
  int value;
} constants[] = {
    C(EACCES), C(EAGAIN), C(ECONNRESET), C(EEXIST), C(EINPROGRESS), C(EIO), C(EMFILE),
    C(ENFILE), C(ENOENT), C(ENOEXEC), C(ENOMEM), C(EPIPE),

    C(O_APPEND), C(O_CLOEXEC), C(O_CREAT), C(O_EXCL), C(O_NOCTTY), C(O_NONBLOCK), C(O_RDONLY), C(O_RDWR),
    C(O_TRUNC), C(O_WRONLY), C(F_GETOWN), C(F_SETFL), C(F_OK), C(R_OK), C(X_OK), C(LOCK_EX), C(LOCK_NB),
    C(S_IFDIR), C(S_IFIFO), C(S_IFLNK), C(S_IFMT), C(S_IFREG), C(S_IFSOCK),

    C(EPOLLIN), C(EPOLLOUT), C(EPOLL_CTL_ADD), C(EPOLL_CTL_DEL), C(EPOLL_CTL_MOD), C(POLLIN),
    C(POLLOUT),

    C(AF_INET), C(AF_UNIX), C(IPPROTO_TCP), C(TCP_NODELAY), C(TCP_QUICKACK), C(TCP_ESTABLISHED),
    C(TCP_FIN_WAIT1), C(TCP_FIN_WAIT2), C(TCP_SYN_RECV),

    C(ECHO), C(ICANON),

    C(P_ALL), C(P_PID), C(WEXITED), C(WNOHANG), C(WNOWAIT), C(WSTOPPED), C(CLD_TRAPPED),
    C(PTRACE_DETACH),

    C(RLIMIT_AS), C(RLIMIT_CORE), C(RLIMIT_CPU), C(RLIMIT_DATA), C(RLIMIT_FSIZE), C(RLIMIT_MEMLOCK),
    C(RLIMIT_NOFILE), C(RLIMIT_NPROC), C(RLIMIT_STACK),
};

LIBC(jint, constant, jstring name) {
  char text[32] = {0};
  if ((*env)->GetStringUTFLength(env, name) < (jsize)sizeof text) {
    (*env)->GetStringUTFRegion(env, name, 0, (*env)->GetStringLength(env, name), text);
  }
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
    if (strcmp(constants[i].name, text) == 0) return constants[i].value;
  }
  (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/NoSuchFieldError"), text);
  return 0;
}

/* In English, whatever the locale of a program that embeds Convene. */
LIBC(jstring, strerror, jint number) {
  locale_t english = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  jstring text = (*env)->NewStringUTF(env, strerror_l(number, english));
  freelocale(english);
  return text;
}
