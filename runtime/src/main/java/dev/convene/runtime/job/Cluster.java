package dev.convene.runtime.job;

import java.util.List;

/**
 * The hosts of a pool.
 *
 * @param hosts each of them once; if there are none, the pool has this host alone
 */
public record Cluster(List<HostEntry> hosts, Access access) {
  public static final Cluster LOCAL = new Cluster(List.of(), Access.DEFAULT);

  public Cluster {
    hosts = List.copyOf(hosts);
  }
}
