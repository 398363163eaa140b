/*
 * mpi_dynamic SCENARIO [KEY VALUE]: MPI's dynamic processes, for two ranks. Each process of each job checks what
 * it gets, and prints who it is, where it runs and how many it met.
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static char *program;
static int rank, size;
static MPI_Info keys;

static void report(const char *role, int met) {
  char host[256];
  gethostname(host, sizeof host);
  printf("%s %d of %d on %s met %d\n", role, rank, size, host, met);
  fflush(stdout);
}

/* Merges the two sides, has every process take part in a sum, and returns their number. */
static int meet(MPI_Comm other, int high) {
  MPI_Comm all;
  int place, count, remote, sum;
  OK(MPI_Comm_remote_size(other, &remote));
  OK(MPI_Intercomm_merge(other, high, &all));
  MPI_Comm_rank(all, &place);
  MPI_Comm_size(all, &count);
  EXPECT(high ? remote + rank : rank, place);
  OK(MPI_Allreduce(&place, &sum, 1, MPI_INT, MPI_SUM, all));
  EXPECT(count * (count - 1) / 2, sum);
  OK(MPI_Comm_free(&all));
  OK(MPI_Comm_disconnect(&other));
  return count;
}

static void spawn(void) {
  MPI_Comm children;
  char *arguments[] = {"child", NULL};
  OK(MPI_Comm_spawn(program, arguments, 2, keys, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE));
  report("parent", meet(children, 0));
}

static void spawn_multiple(void) {
  MPI_Comm children;
  char *first[] = {"first", "a b", "c=d", NULL}, *second[] = {"second", NULL}, **arguments[] = {first, second};
  char *programs[] = {program, program};
  int counts[] = {1, 1};
  MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
  MPI_Info_create(&infos[1]);
  MPI_Info_set(infos[1], "wdir", "/usr");
  MPI_Info_set(infos[1], "unheard-of", "ignored");
  OK(MPI_Comm_spawn_multiple(2, programs, arguments, counts, infos, 0, MPI_COMM_WORLD, &children,
                             MPI_ERRCODES_IGNORE));
  report("parent", meet(children, 0));
}

static void child(MPI_Comm parents, int argc, char **argv) {
  char directory[4096];
  int *app, known, is_second = strcmp(argv[1], "second") == 0;
  OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &known));
  CHECK(known && *app == is_second);
  EXPECT(is_second, strcmp(getcwd(directory, sizeof directory), "/usr") == 0);
  if (strcmp(argv[1], "first") == 0) CHECK(argc == 4 && !strcmp(argv[2], "a b") && !strcmp(argv[3], "c=d"));
  report(argv[1], meet(parents, 1));
}

static void names(void) {
  char port[MPI_MAX_PORT_NAME] = "harbour";
  if (rank == 0) OK(MPI_Publish_name("ocean", MPI_INFO_NULL, port));
  MPI_Barrier(MPI_COMM_WORLD);
  memset(port, 0, sizeof port);
  OK(MPI_Lookup_name("ocean", MPI_INFO_NULL, port));
  CHECK(strcmp(port, "harbour") == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) OK(MPI_Unpublish_name("ocean", MPI_INFO_NULL, port));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  CHECK(MPI_Lookup_name("ocean", MPI_INFO_NULL, port) != MPI_SUCCESS);
  report("rank", size);
}

/* The first job accepts, and the one that it spawns finds the port by its name. */
static void ports(MPI_Comm parents) {
  char port[MPI_MAX_PORT_NAME] = "", *arguments[] = {"ports", NULL};
  MPI_Comm children, other;
  if (parents != MPI_COMM_NULL) {
    OK(MPI_Comm_disconnect(&parents));
    if (rank == 0) OK(MPI_Lookup_name("service", MPI_INFO_NULL, port));
    OK(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other));
    report("client", meet(other, 1));
    return;
  }
  if (rank == 0) {
    OK(MPI_Open_port(MPI_INFO_NULL, port));
    OK(MPI_Publish_name("service", MPI_INFO_NULL, port));
  }
  OK(MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE));
  OK(MPI_Comm_disconnect(&children));
  OK(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other));
  report("server", meet(other, 0));
  if (rank == 0) {
    OK(MPI_Unpublish_name("service", MPI_INFO_NULL, port));
    OK(MPI_Close_port(port));
  }
}

/* Passes on the value of a name that a PMIx client has published. */
static void relay(void) {
  char value[MPI_MAX_PORT_NAME];
  OK(MPI_Lookup_name("by-pmix", MPI_INFO_NULL, value));
  OK(MPI_Publish_name("by-pmi1", MPI_INFO_NULL, value));
  while (access("relayed", F_OK) != 0) usleep(2000);
}

static void missing(void) {
  MPI_Comm children;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  CHECK(MPI_Comm_spawn("./missing", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                       MPI_ERRCODES_IGNORE) != MPI_SUCCESS);
  report("rank", size);
}

/* Checks that the expected library is loaded, for tests that swap it at run time. */
static void check_library(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING], *wanted = getenv("WANTED_MPI");
  int length;
  MPI_Get_library_version(version, &length);
  CHECK(!wanted || strstr(version, wanted));
}

int main(int argc, char **argv) {
  MPI_Comm parents;
  CHECK(argc >= 2);
  program = argv[0];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_parent(&parents);
  check_library();
  MPI_Info_create(&keys);
  if (parents == MPI_COMM_NULL && argc == 4) MPI_Info_set(keys, argv[2], argv[3]);
  if (strcmp(argv[1], "ports") == 0) ports(parents);
  else if (strcmp(argv[1], "relay") == 0) relay();
  else if (parents != MPI_COMM_NULL) child(parents, argc, argv);
  else if (strcmp(argv[1], "spawn") == 0) spawn();
  else if (strcmp(argv[1], "spawn-multiple") == 0) spawn_multiple();
  else if (strcmp(argv[1], "names") == 0) names();
  else if (strcmp(argv[1], "missing") == 0) missing();
  else FAIL("there is no scenario '%s'", argv[1]);
  MPI_Info_free(&keys);
  return MPI_Finalize();
}
