/* pmix_groups SCENARIO...: groups that are formed other than by a construct that names all members. */
#include "pmix_rank.h"

static answer_t formed;

static void on_group_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t count,
                           pmix_info_t results[], size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                           void *data) {
  (void)id, (void)info, (void)count, (void)results, (void)result_count;
  if (code == PMIX_GROUP_INVITED) {
    OK(PMIx_Group_join_nb("invited", source, PMIX_GROUP_ACCEPT, NULL, 0, NULL, NULL));
  } else {
    on_done(PMIX_SUCCESS, &formed);
  }
  done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

static void invitation(void) {
  pmix_status_t codes[] = {PMIX_GROUP_INVITED, PMIX_GROUP_CONSTRUCT_COMPLETE};
  if (self.rank == last) CHECK(PMIx_Register_event_handler(codes, 2, NULL, 0, on_group_event, NULL, NULL) >= 0);
  fence();
  if (self.rank == 0) {
    pmix_info_t *results;
    size_t count;
    OK(PMIx_Group_invite("invited", (pmix_proc_t[]){self, *peer(last)}, 2, NULL, 0, &results, &count));
  } else if (self.rank == last) {
    OK(await(&formed));
    touch("leaving");
  }
  if (self.rank == 0 || self.rank == last) {
    OK(PMIx_Group_destruct("invited", NULL, 0));
    CHECK(exists("leaving"));
  }
  fence();
}

static void expect_refusal(pmix_proc_t *members, pmix_info_t *directive) {
  pmix_info_t *results = NULL;
  size_t count = 0;
  CHECK(PMIx_Group_construct("grown", members, members != NULL, directive, directive != NULL, &results, &count) ==
        PMIX_ERR_NOT_SUPPORTED);
}

/* Debian's headers are older than these keys. */
static void growth(void) {
  pmix_data_array_t added = {PMIX_PROC, 1, peer(last)};
  if (self.rank == 0) {
    expect_refusal(&self, &(pmix_info_t){"pmix.grp.btstrp", 0, {PMIX_SIZE, {.size = 2}}});
    expect_refusal(&self, &(pmix_info_t){"pmix.grp.add", 0, {PMIX_DATA_ARRAY, {.darray = &added}}});
  } else if (self.rank == last) {
    expect_refusal(NULL, NULL);
  }
  fence();
}

int main(int argc, char **argv) {
  return play((scenario_t[]){{"invitation", invitation}, {"growth", growth}, {0}}, argc, argv);
}
