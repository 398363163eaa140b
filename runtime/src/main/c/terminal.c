/* Terminals and pseudo-terminals. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "jni_support.h"

LIBC(jboolean, isatty, jint fd) { return isatty(fd) == 1; }
LIBC(jint, tcgetpgrp, jint fd) { return result_of(tcgetpgrp(fd)); }
LIBC(jint, tcsetpgrp, jint fd, jint group) { return result_of(tcsetpgrp(fd, group)); }

LIBC(jint, windowSize, jint fd, jintArray fields) {
  struct winsize size;
  if (ioctl(fd, TIOCGWINSZ, &size) < 0) return -errno;
  PUT_INTS(fields, size.ws_row, size.ws_col);
  return 0;
}

LIBC(jbyteArray, tcgetattr, jint fd) {
  struct termios modes;
  return tcgetattr(fd, &modes) < 0 ? NULL : java_bytes(env, &modes, sizeof modes);
}

LIBC(jint, tcsetattr, jint fd, jbyteArray saved, jint cleared_local_flags) {
  struct termios modes;
  (*env)->GetByteArrayRegion(env, saved, 0, sizeof modes, (jbyte *)&modes);
  modes.c_lflag &= ~(tcflag_t)cleared_local_flags;
  return RETRIED(tcsetattr(fd, TCSANOW, &modes));
}

LIBC(jint, openRawPty, jint size_from, jintArray ends) {
  const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  char name[64];
  int master = open("/dev/ptmx", flags);
  if (master < 0) return -errno;
  int slave = unlockpt(master) == 0 && ptsname_r(master, name, sizeof name) == 0 ? open(name, flags) : -1;
  struct termios modes;
  if (slave < 0 || tcgetattr(slave, &modes) < 0) {
    int error = errno;
    close(slave);
    close(master);
    return -error;
  }
  cfmakeraw(&modes);
  tcsetattr(slave, TCSANOW, &modes);
  struct winsize size;
  if (ioctl(size_from, TIOCGWINSZ, &size) == 0) ioctl(slave, TIOCSWINSZ, &size);
  PUT_INTS(ends, master, slave);
  return 0;
}
