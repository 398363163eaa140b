/* Files, directories and file descriptors, and waiting for them. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "jni_support.h"

/* Bytes pass through the stack, since a Java array may move while a call blocks. */
#define MAX_TRANSFER dev_convene_runtime_os_Libc_MAX_TRANSFER
#define MAX_EVENTS dev_convene_runtime_os_Libc_MAX_EVENTS

static __thread int read_errno;

LIBC(jint, open, jbyteArray path, jint flags, jint mode) { return RETRIED(open(PATH(path), flags, mode)); }

/* An interrupted close has still closed, so it is not made again. */
LIBC(jint, close, jint fd) { return result_of(close(fd)); }

LIBC(jbyteArray, read, jint fd, jint length) {
  char buffer[MAX_TRANSFER];
  ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, length < MAX_TRANSFER ? (size_t)length : MAX_TRANSFER));
  read_errno = errno;
  return count < 0 ? NULL : java_bytes(env, buffer, (size_t)count);
}

LIBC(jint, readErrno) { return read_errno; }

LIBC(jint, write, jint fd, jbyteArray bytes, jint offset, jint length) {
  jbyte buffer[MAX_TRANSFER];
  length = length < MAX_TRANSFER ? length : MAX_TRANSFER;
  (*env)->GetByteArrayRegion(env, bytes, offset, length, buffer);
  return (*env)->ExceptionCheck(env) ? -EINVAL : RETRIED(write(fd, buffer, (size_t)length));
}

LIBC(jint, seek, jint fd, jlong offset) { return lseek(fd, offset, SEEK_SET) < 0 ? -errno : 0; }

LIBC(jint, pipe, jintArray ends) {
  int fds[2];
  if (pipe2(fds, O_CLOEXEC) < 0) return -errno;
  PUT_INTS(ends, fds[0], fds[1]);
  return 0;
}

LIBC(jint, dup2, jint from, jint to) { return RETRIED(dup2(from, to)); }

/* F_GETOWN gives a process group as a negative number, so only -1 is a failure. */
LIBC(jint, fcntl, jint fd, jint command, jint argument) {
  int result = fcntl(fd, command, argument);
  return result == -1 ? -errno : abs(result);
}

LIBC(jint, flock, jint fd, jint operation) { return RETRIED(flock(fd, operation)); }
LIBC(jint, access, jbyteArray path, jint mode) { return RETRIED(access(PATH(path), mode)); }
LIBC(jint, mkdir, jbyteArray path, jint mode) { return RETRIED(mkdir(PATH(path), (mode_t)mode)); }
LIBC(jint, rmdir, jbyteArray path) { return RETRIED(rmdir(PATH(path))); }
LIBC(jint, unlink, jbyteArray path) { return RETRIED(unlink(PATH(path))); }
LIBC(jint, symlink, jbyteArray target, jbyteArray path) { return RETRIED(symlink(PATH(target), PATH(path))); }
LIBC(jint, chdir, jbyteArray path) { return RETRIED(chdir(PATH(path))); }
LIBC(jint, chmod, jbyteArray path, jint mode) { return RETRIED(chmod(PATH(path), (mode_t)mode)); }

LIBC(jbyteArray, readlink, jbyteArray path) {
  char target[PATH_MAX];
  ssize_t length = TEMP_FAILURE_RETRY(readlink(PATH(path), target, sizeof target));
  return length < 0 ? NULL : java_bytes(env, target, (size_t)length);
}

/* Before 1970 the remainder is negative, which Linux refuses. */
LIBC(jint, setModified, jbyteArray path, jlong nanos) {
  struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {nanos / 1000000000, nanos < 0 ? 0 : nanos % 1000000000}};
  return RETRIED(utimensat(AT_FDCWD, PATH(path), times, 0));
}

LIBC(jbyteArray, getcwd) {
  char *path = getcwd(NULL, 0);
  jbyteArray bytes = path == NULL ? NULL : java_bytes(env, path, strlen(path));
  free(path);
  return bytes;
}

static jlong nanos(struct timespec time) { return time.tv_sec * 1000000000L + time.tv_nsec; }

static jint put_status(JNIEnv *env, jint result, const struct stat *status, jlongArray fields) {
  if (result == 0) {
    PUT_LONGS(fields, status->st_mode, status->st_uid, (jlong)status->st_dev, (jlong)status->st_ino, status->st_size,
              nanos(status->st_atim), nanos(status->st_mtim));
  }
  return result;
}

LIBC(jint, stat, jbyteArray path, jboolean follow, jlongArray fields) {
  struct stat status;
  return put_status(env, RETRIED(fstatat(AT_FDCWD, PATH(path), &status, follow ? 0 : AT_SYMLINK_NOFOLLOW)), &status, fields);
}

LIBC(jint, fstat, jint fd, jlongArray fields) {
  struct stat status;
  return put_status(env, RETRIED(fstat(fd, &status)), &status, fields);
}

LIBC(jbyteArray, readdir, jbyteArray path) {
  DIR *directory = opendir(PATH(path));
  if (directory == NULL) return NULL;
  char *names = NULL;
  size_t size = 0;
  FILE *list = open_memstream(&names, &size);
  for (struct dirent *entry; list != NULL && (entry = readdir(directory)) != NULL;) {
    fwrite(entry->d_name, 1, strlen(entry->d_name) + 1, list);
  }
  closedir(directory);
  jbyteArray bytes = list != NULL && fclose(list) == 0 ? java_bytes(env, names, size) : NULL;
  free(names);
  return bytes;
}

LIBC(jint, eventfd) { return result_of(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)); }
LIBC(jint, eventfdWrite, jint fd) { return result_of(eventfd_write(fd, 1)); }
LIBC(jint, epollCreate) { return result_of(epoll_create1(EPOLL_CLOEXEC)); }

LIBC(jint, epollCtl, jint epoll, jint operation, jint fd, jint events) {
  struct epoll_event event = {.events = (uint32_t)events, .data.fd = fd};
  return result_of(epoll_ctl(epoll, operation, fd, &event));
}

/* An interrupted wait counts as one with no events, so that the caller looks at the time again. */
LIBC(jint, epollWait, jint epoll, jintArray ready, jint millis) {
  struct epoll_event events[MAX_EVENTS];
  jint fds[MAX_EVENTS];
  int count = epoll_wait(epoll, events, MAX_EVENTS, millis);
  if (count < 0) return errno == EINTR ? 0 : -errno;
  for (int i = 0; i < count; i++) fds[i] = events[i].data.fd;
  (*env)->SetIntArrayRegion(env, ready, 0, count, fds);
  return count;
}

LIBC(jint, poll, jint first, jint second, jint events, jint millis) {
  struct pollfd fds[] = {{.fd = first, .events = (short)events}, {.fd = second, .events = (short)events}};
  if (TEMP_FAILURE_RETRY(poll(fds, 2, millis)) <= 0) return -1;
  return fds[0].revents != 0 ? first : second;
}
