/*
 * What the files of the JNI library share. Each function there is the body of a native method in
 * dev.convene.runtime.os, and javac's headers check its signature. The functions only convert
 * arguments and structures: every decision is made in Java.
 */
#ifndef CONVENE_JNI_SUPPORT_H
#define CONVENE_JNI_SUPPORT_H

#include <errno.h>
#include <jni.h>
#include <limits.h>
#include <unistd.h>

#include "dev_convene_runtime_os_Libc.h"

/* Defines a static native method of Libc. */
#define LIBC(type, name, ...) \
  JNIEXPORT type JNICALL Java_dev_convene_runtime_os_Libc_##name(JNIEnv *env, jclass cls, ##__VA_ARGS__)

/* A call's result as Java gets it: a failure is the negated errno. */
static inline jint result_of(long result) { return result < 0 ? -errno : (jint)result; }

/* The same for a call that a signal may interrupt, which is then made again. */
#define RETRIED(call) result_of(TEMP_FAILURE_RETRY(call))

/* A path as a C string. One that is too long is cut where Linux still refuses it as too long. */
typedef struct {
  char text[PATH_MAX + 1];
} path_buffer;

static inline const char *c_path(JNIEnv *env, jbyteArray bytes, path_buffer *path) {
  jsize length = (*env)->GetArrayLength(env, bytes);
  length = length < PATH_MAX ? length : PATH_MAX;
  (*env)->GetByteArrayRegion(env, bytes, 0, length, (jbyte *)path->text);
  path->text[length] = '\0';
  return path->text;
}

#define PATH(bytes) c_path(env, bytes, &(path_buffer){{0}})

/* A new Java array. It is NULL, with an OutOfMemoryError pending, if the heap is full. */
static inline jbyteArray java_bytes(JNIEnv *env, const void *bytes, size_t length) {
  jbyteArray array = (*env)->NewByteArray(env, (jsize)length);
  if (array != NULL) (*env)->SetByteArrayRegion(env, array, 0, (jsize)length, bytes);
  return array;
}

/* Copies the fields of a structure to the start of a Java array. */
#define PUT_INTS(array, ...) \
  (*env)->SetIntArrayRegion(env, array, 0, sizeof(jint[]){__VA_ARGS__} / sizeof(jint), (jint[]){__VA_ARGS__})
#define PUT_LONGS(array, ...) \
  (*env)->SetLongArrayRegion(env, array, 0, sizeof(jlong[]){__VA_ARGS__} / sizeof(jlong), (jlong[]){__VA_ARGS__})

#endif
