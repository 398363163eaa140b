package dev.convene.interop.cluster;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;

/**
 * How a job is launched on the shared hosts. It has two slots on host1 and one on each other host.
 */
enum LaunchMode {
  SSH,
  SALLOC,
  SBATCH;

  static final String[] HOST_OF_RANK = {"host1", "host1", "host2", "host3"};

  /** Submits its arguments with sbatch, and then repeats their output and exit status. */
  private static final String BATCH =
      """
      printf '#!/bin/bash\\n"$@"; echo $? >code; mv code status\\n' >batch
      sbatch --quiet -N3 -n4 --output=out --error=err batch "$@"
      await status
      cat out; cat err >&2; exit "$(<status)"
      """;

  /** Convene on host1, ready for options and a program. */
  Command convene(Sandbox sandbox) {
    Command shell = Cluster.shared().on("host1", sandbox);
    return switch (this) {
      case SSH -> shell.with("convene", "-H", "host1:2,host2:1,host3:1");
      case SALLOC -> shell.with("salloc", "--quiet", "-N3", "-n4", "convene");
      case SBATCH -> shell.script(BATCH).with("convene");
    };
  }
}
