package dev.convene.runtime.client.control;

import java.util.Optional;
import java.util.stream.Stream;

/** What a pool belongs to. The name of its run directory tells its clients. */
public enum PoolKind {
  /** One {@code convene run}, whose job goes by the pid alone. */
  JOB("process-"),

  /** A {@code convene batch}. The pid alone names the whole batch. */
  BATCH("batch-"),

  /** A program that embeds Convene. */
  EMBEDDED("embedded-"),

  /** A lasting pool, which has a name in place of a pid. */
  LASTING("pool-");

  /** The name of the run directory is this and the pool's name. */
  final String prefix;

  PoolKind(String prefix) {
    this.prefix = prefix;
  }

  /** Empty if the run directory of this name is not a pool's. */
  static Optional<PoolKind> of(String directory) {
    return Stream.of(values()).filter(kind -> directory.startsWith(kind.prefix)).findFirst();
  }

  String poolName(String directory) {
    return directory.substring(prefix.length());
  }

  /** The id that users see for a job of such a pool, such as {@code lab.2}. */
  public String jobId(String pool, int job) {
    return this == JOB && job == 1 ? pool : pool + "." + job;
  }
}
