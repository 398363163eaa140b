/* pmix_watch SCENARIO...: rank 0 watches the last rank, by monitors and by pulling its output. */
#include "pmix_rank.h"

#include <pmix_tool.h>

static atomic_int heartbeat_alerts, file_alerts;

static void on_alert(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t count,
                     pmix_info_t results[], size_t result_count, pmix_event_notification_cbfunc_fn_t done, void *data) {
  (void)id, (void)info, (void)count, (void)results, (void)result_count;
  CHECK(source->rank == last && strcmp(source->nspace, self.nspace) == 0);
  ++*(code == PMIX_MONITOR_HEARTBEAT_ALERT ? &heartbeat_alerts : &file_alerts);
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

/* OpenPMIx's own server answers with PMIX_OPERATION_SUCCEEDED. */
static pmix_status_t monitor(pmix_info_t action, pmix_status_t alert, pmix_info_t *directives, size_t count) {
  pmix_info_t *results = NULL;
  size_t result_count = 0;
  pmix_status_t status = PMIx_Process_monitor(&action, alert, directives, count, &results, &result_count);
  return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}

static void await_count(atomic_int *count, int wanted) {
  while (self.rank == 0 && *count < wanted) usleep(2000);
  fence();
}

static void monitors(void) {
  pmix_status_t alerts[] = {PMIX_MONITOR_HEARTBEAT_ALERT, PMIX_MONITOR_FILE_ALERT};
  CHECK(PMIx_Register_event_handler(alerts, 2, NULL, 0, on_alert, NULL, NULL) >= 0);
  fence();
  if (self.rank == last) {
    pmix_info_t beats = {PMIX_MONITOR_HEARTBEAT, 0, {PMIX_POINTER, {.ptr = NULL}}};
    pmix_info_t file = {PMIX_MONITOR_FILE, 0, TEXT("progress")};
    pmix_info_t period = {PMIX_MONITOR_HEARTBEAT_TIME, 0, UINT32(1)};
    pmix_info_t checks[] = {{PMIX_MONITOR_FILE_CHECK_TIME, 0, UINT32(1)}, FLAG(PMIX_MONITOR_FILE_MODIFY)};
    touch("progress");
    OK(monitor(beats, alerts[0], &period, 1));
    OK(monitor(file, alerts[1], checks, 2));
  }
  await_count(&heartbeat_alerts, 1);
  /* A second alert comes only if the server has seen a heartbeat since the first. */
  if (self.rank == last) PMIx_Heartbeat();
  await_count(&heartbeat_alerts, 2);
  await_count(&file_alerts, 1);
}

static pmix_value_t *field(pmix_info_t *entry, const char *key) {
  pmix_info_t *fields = entry->value.data.darray->array;
  for (size_t i = 0; i < entry->value.data.darray->size; i++) {
    if (strcmp(fields[i].key, key) == 0) return &fields[i].value;
  }
  FAIL("the sample has no '%s'", key);
}

/* Debian's headers are older than the keys of resource monitors. */
static void resources(void) {
  size_t bytes = 64 << 20;
  volatile char *memory = malloc(bytes);
  for (size_t i = 0; self.rank == last && i < bytes; i += 4096) memory[i] = 1;
  put(PMIX_GLOBAL, "pid", UINT32(getpid()));
  OK(PMIx_Commit());
  fence();
  if (self.rank == 0) {
    pmix_info_t ranks = {"pmix.monitor.presuse", 0, {PMIX_DATA_ARRAY, {.darray = &(pmix_data_array_t){PMIX_INFO, 0, NULL}}}};
    pmix_info_t *entries;
    size_t count;
    OK(PMIx_Process_monitor(&ranks, PMIX_SUCCESS, NULL, 0, &entries, &count));
    CHECK(count == size && field(&entries[last], PMIX_PROCID)->data.proc->rank == last);
    expect_value(last, "pid", UINT32(field(&entries[last], PMIX_PROC_PID)->data.pid));
    CHECK(field(&entries[0], "pmix.proc.rss")->data.fval < 64 && field(&entries[last], "pmix.proc.rss")->data.fval >= 64);
  }
  fence();
}

static char pulled[64];
static atomic_int pulled_size;

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source, pmix_byte_object_t *bytes,
                      pmix_info_t info[], size_t count) {
  (void)id, (void)info, (void)count;
  CHECK(source->rank == last && channel == PMIX_FWD_STDOUT_CHANNEL && pulled_size + bytes->size < sizeof pulled);
  memcpy(pulled + pulled_size, bytes->bytes, bytes->size);
  pulled_size += (int)bytes->size;
}

static size_t pull_id;

static void on_pulling(pmix_status_t status, size_t id, void *answer) {
  pull_id = id;
  on_done(status, answer);
}

static void pulls(void) {
  const char *line = "from the last rank\n";
  answer_t pulling = {0}, ended = {0};
  if (self.rank == 0) {
    OK(PMIx_IOF_pull(peer(last), 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, on_output, on_pulling, &pulling));
    OK(await(&pulling));
  }
  fence();
  fputs(self.rank == last ? line : "from another rank\n", stdout);
  fflush(stdout);
  await_count(&pulled_size, (int)strlen(line));
  if (self.rank == 0) {
    CHECK(strcmp(pulled, line) == 0);
    OK(PMIx_IOF_deregister(pull_id, NULL, 0, on_done, &ended));
    OK(await(&ended));
  }
  fence();
}

static void logs(void) {
  static char blob[] = "logged as bytes";
  pmix_info_t entries[] = {{PMIX_LOG_MSG, 0, {PMIX_BYTE_OBJECT, {.bo = {blob, sizeof blob}}}},
                           {PMIX_LOG_MSG, 0, TEXT("logged as a string")}};
  if (self.rank == last) OK(PMIx_Log(entries, 2, NULL, 0));
  fence();
}

int main(int argc, char **argv) {
  return play((scenario_t[]){{"monitors", monitors}, {"pulls", pulls}, {"logs", logs}, {"resources", resources}, {0}},
              argc, argv);
}
