/*
 * convene-hwloc LIBRARY all|important: prints this host's topology as XML, as that libhwloc 2 finds it.
 * The second argument is hwloc's filter for I/O devices.
 *
 * This is a process of its own because hwloc's plugins load GPU drivers, which may crash or hang.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* From hwloc.h, which the build does not need. They are the same in all of hwloc 2. */
enum { TYPE_FILTER_KEEP_ALL = 0, TYPE_FILTER_KEEP_IMPORTANT = 3, COMPONENTS_FLAG_BLACKLIST = 1 };

enum { TIME_LIMIT_SECONDS = 30 };

int main(int argc, char **argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(TIME_LIMIT_SECONDS);
  /* hwloc's plugins need its symbols to be global. */
  void *hwloc = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
  if (hwloc == NULL) return 1;
  unsigned (*version)(void) = dlsym(hwloc, "hwloc_get_api_version");
  if (version == NULL || version() >> 16 != 2) return 1;

  int (*init)(void **) = dlsym(hwloc, "hwloc_topology_init");
  int (*set_components)(void *, unsigned long, const char *) = dlsym(hwloc, "hwloc_topology_set_components");
  int (*set_io_filter)(void *, int) = dlsym(hwloc, "hwloc_topology_set_io_types_filter");
  int (*load)(void *) = dlsym(hwloc, "hwloc_topology_load");
  int (*export)(void *, char **, int *, unsigned long) = dlsym(hwloc, "hwloc_topology_export_xmlbuffer");

  void *topology;
  if (init(&topology) != 0) return 1;
  /* The gl component connects to X servers, and can hang there. hwloc 2.0 cannot turn it off. */
  if (set_components != NULL) set_components(topology, COMPONENTS_FLAG_BLACKLIST, "gl");
  int filter = strcmp(argv[2], "all") == 0 ? TYPE_FILTER_KEEP_ALL : TYPE_FILTER_KEEP_IMPORTANT;
  char *xml;
  int length;
  if (set_io_filter(topology, filter) != 0 || load(topology) != 0 || export(topology, &xml, &length, 0) != 0) return 1;
  return fputs(xml, stdout) < 0 || fflush(stdout) != 0;
}
