package dev.convene.runtime.job;

import java.util.Arrays;
import java.util.List;

/** Which host each rank of a job runs on, and which program it runs. */
public final class Placement {
  private final List<String> hosts;
  private final int[] hostOfRank;
  private final int[] firstOfApp;
  private final int[] localRank;
  private final int[][] ranksOfHost;
  private final int universe;

  /**
   * Takes the arrays for its own.
   *
   * @param hostOfRank an index into {@code hosts} for each rank
   * @param appSizes how many ranks each program has; they are numbered in that order
   * @param universe how many slots the job may use
   */
  public Placement(List<String> hosts, int[] hostOfRank, int[] appSizes, int universe) {
    this.hosts = List.copyOf(hosts);
    this.hostOfRank = hostOfRank;
    this.universe = universe;
    firstOfApp = new int[appSizes.length + 1];
    for (int app = 0; app < appSizes.length; app++) {
      firstOfApp[app + 1] = firstOfApp[app] + appSizes[app];
    }
    localRank = new int[hostOfRank.length];
    int[] counts = new int[hosts.size()];
    for (int rank = 0; rank < hostOfRank.length; rank++) {
      localRank[rank] = counts[hostOfRank[rank]]++;
    }
    ranksOfHost = new int[hosts.size()][];
    for (int host = 0; host < counts.length; host++) {
      ranksOfHost[host] = new int[counts[host]];
    }
    for (int rank = 0; rank < hostOfRank.length; rank++) {
      ranksOfHost[hostOfRank[rank]][localRank[rank]] = rank;
    }
  }

  public int size() {
    return hostOfRank.length;
  }

  public int universe() {
    return universe;
  }

  public List<String> hosts() {
    return hosts;
  }

  public int hostOf(int rank) {
    return hostOfRank[rank];
  }

  public String hostNameOf(int rank) {
    return hosts.get(hostOfRank[rank]);
  }

  public int[] ranksOn(int host) {
    return ranksOfHost[host].clone();
  }

  public int sizeOn(int host) {
    return ranksOfHost[host].length;
  }

  /** A rank's place among the job's ranks on its host. */
  public int localRankOf(int rank) {
    return localRank[rank];
  }

  public int appCount() {
    return firstOfApp.length - 1;
  }

  public int appOf(int rank) {
    int found = Arrays.binarySearch(firstOfApp, rank);
    return found >= 0 ? found : -found - 2;
  }

  public int firstRankOf(int app) {
    return firstOfApp[app];
  }

  public int sizeOf(int app) {
    return firstOfApp[app + 1] - firstOfApp[app];
  }
}
