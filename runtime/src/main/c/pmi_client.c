/*
 * libconvene-pmi.so: a PMI-1 client, with the functions that Intel MPI looks up in I_MPI_PMI_LIBRARY.
 * It is for hosts where Intel MPI's own client cannot resolve PMI_PORT; IntelPmiLibrary.java says why.
 *
 * Every request is one line, except a spawn, and every answer is one line. Callers do not overlap.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define API __attribute__((visibility("default"))) int

enum { SUCCESS = 0, FAIL = -1, MAX_PORT_NAME = 256 };

typedef struct {
  const char *key, *value;
} keyval;

static int server = -1, size, rank, name_max, key_max, value_max;
static FILE *answers;
static char *answer;
static size_t answer_capacity;

/* The text that follows " name=" in the last answer, to the end of the line. */
static const char *field(const char *name) {
  char start[32];
  int length = snprintf(start, sizeof start, " %s=", name);
  const char *found = strstr(answer, start);
  return found == NULL ? "" : found + length;
}

static int receive(void) {
  if (getline(&answer, &answer_capacity, answers) < 0) return FAIL;
  answer[strcspn(answer, "\n")] = '\0';
  return atoi(field("rc")) == 0 ? SUCCESS : FAIL;
}

static __attribute__((format(printf, 1, 2))) int ask(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int written = vdprintf(server, format, arguments);
  va_end(arguments);
  return written < 0 ? FAIL : receive();
}

/* These two take a field of the last answer, if `status` says that there was one. */
static int take_number(int status, const char *name, int *number) {
  if (status == SUCCESS) *number = atoi(field(name));
  return status;
}

static int take_text(int status, const char *name, const char *terminators, char *text, int capacity) {
  if (status != SUCCESS) return status;
  const char *value = field(name);
  return snprintf(text, (size_t)capacity, "%.*s", (int)strcspn(value, terminators), value) < capacity ? SUCCESS : FAIL;
}

static int give(int value, int *result) {
  *result = value;
  return SUCCESS;
}

API PMI_Init(int *spawned) {
  const char *endpoint = getenv("PMI_PORT"), *id = getenv("PMI_ID");
  const char *colon = endpoint == NULL ? NULL : strchr(endpoint, ':');
  if (colon == NULL || id == NULL) return FAIL;
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons((uint16_t)atoi(colon + 1)), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(server, (void *)&address, sizeof address) < 0 || (answers = fdopen(server, "r")) == NULL) return FAIL;
  setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));

  /* Three lines follow the answer to initack: the size, the rank and the debug level. */
  if (ask("cmd=initack pmiid=%s\n", id) || take_number(receive(), "size", &size) ||
      take_number(receive(), "rank", &rank) || receive() || ask("cmd=init pmi_version=1 pmi_subversion=1\n") ||
      ask("cmd=get_maxes\n")) {
    return FAIL;
  }
  name_max = atoi(field("kvsname_max"));
  key_max = atoi(field("keylen_max"));
  value_max = atoi(field("vallen_max"));
  return give(getenv("PMI_SPAWNED") != NULL, spawned);
}

API PMI_Finalize(void) {
  if (answers == NULL) return FAIL;
  int status = ask("cmd=finalize\n");
  fclose(answers);
  answers = NULL;
  server = -1;
  return status;
}

API PMI_Abort(int code, const char *message) {
  fprintf(stderr, "%s\n", message);
  /* The server closes the connection in place of an answer. */
  ask("cmd=abort exitcode=%d\n", code);
  exit(code);
}

API PMI_Initialized(int *initialized) { return give(answers != NULL, initialized); }
API PMI_Get_size(int *result) { return give(size, result); }
API PMI_Get_rank(int *result) { return give(rank, result); }
API PMI_Get_universe_size(int *result) { return take_number(ask("cmd=get_universe_size\n"), "size", result); }
API PMI_Get_appnum(int *result) { return take_number(ask("cmd=get_appnum\n"), "appnum", result); }
API PMI_Barrier(void) { return ask("cmd=barrier_in\n"); }

API PMI_KVS_Get_name_length_max(int *result) { return give(name_max, result); }
API PMI_KVS_Get_key_length_max(int *result) { return give(key_max, result); }
API PMI_KVS_Get_value_length_max(int *result) { return give(value_max, result); }

API PMI_KVS_Get_my_name(char *name, int capacity) {
  return take_text(ask("cmd=get_my_kvsname\n"), "kvsname", " ", name, capacity);
}

API PMI_KVS_Put(const char *kvs, const char *key, const char *value) {
  return ask("cmd=put kvsname=%s key=%s value=%s\n", kvs, key, value);
}

/* A put takes effect at once. */
API PMI_KVS_Commit(const char *kvs __attribute__((unused))) { return SUCCESS; }

API PMI_KVS_Get(const char *kvs, const char *key, char *value, int capacity) {
  return take_text(ask("cmd=get kvsname=%s key=%s\n", kvs, key), "value", "", value, capacity);
}

API PMI_Publish_name(const char *service, const char *port) {
  return ask("cmd=publish_name service=%s port=%s\n", service, port);
}

API PMI_Unpublish_name(const char *service) { return ask("cmd=unpublish_name service=%s\n", service); }

API PMI_Lookup_name(const char *service, char *port) {
  return take_text(ask("cmd=lookup_name service=%s\n", service), "port", " ", port, MAX_PORT_NAME);
}

static void send_pairs(const char *kind, const keyval *pairs, int count) {
  dprintf(server, "%s_num=%d\n", kind, count);
  for (int i = 0; i < count; i++) {
    dprintf(server, "%s_key_%d=%s\n%s_val_%d=%s\n", kind, i, pairs[i].key, kind, i, pairs[i].value);
  }
}

API PMI_Spawn_multiple(int count, const char *commands[], const char **arguments[], const int ranks[],
                       const int info_counts[], const keyval *infos[], int preput_count, const keyval preputs[],
                       int errors[]) {
  int total = 0;
  for (int i = 0; i < count; i++) {
    dprintf(server, "mcmd=spawn\nnprocs=%d\nexecname=%s\ntotspawns=%d\nspawnssofar=%d\n", ranks[i], commands[i], count,
            i + 1);
    int sent = 0;
    for (; arguments != NULL && arguments[i] != NULL && arguments[i][sent] != NULL; sent++) {
      dprintf(server, "arg%d=%s\n", sent + 1, arguments[i][sent]);
    }
    dprintf(server, "argcnt=%d\n", sent);
    send_pairs("preput", preputs, preput_count);
    if (info_counts != NULL && infos != NULL) send_pairs("info", infos[i], info_counts[i]);
    if (dprintf(server, "endcmd\n") < 0) return FAIL;
    total += ranks[i];
  }
  int status = receive();
  for (int i = 0; errors != NULL && i < total; i++) errors[i] = status;
  return status;
}
