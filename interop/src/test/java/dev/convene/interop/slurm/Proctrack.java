package dev.convene.interop.slurm;

import dev.convene.interop.fixture.Cluster;
import java.util.Locale;

/** Slurm's plugins that find the processes of a step. Each signals other processes. */
enum Proctrack {
  /** It signals every process under a task. */
  LINUXPROC,
  /** It signals a task's process group, which no rank is in. It stands in for {@link #CGROUP}. */
  PGID,
  /** It signals the tasks alone, and kills all that a batch script leaves. Most sites have it. */
  CGROUP;

  Cluster cluster() {
    return Cluster.shared(name().toLowerCase(Locale.ROOT));
  }
}
