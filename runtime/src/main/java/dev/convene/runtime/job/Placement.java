package dev.convene.runtime.job;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Which host each rank of a job runs on, and which program it runs. */
public final class Placement {
  /** A host that has ranks, and the number of its Node. */
  public record Stop(String name, int node) {}

  private final List<Stop> hosts;
  private final int[] hostOfRank;
  private final int[] firstOfApp;
  private final int[] localRank;
  private final int[][] ranksOfHost;
  private final int universe;

  /**
   * Keeps the arrays without a copy, so the caller must not change them.
   *
   * @param hostOfRank an index into {@code hosts} for each rank
   * @param appSizes how many ranks each program has; they are numbered in that order
   * @param universe how many slots the job may use
   */
  public Placement(List<Stop> hosts, int[] hostOfRank, int[] appSizes, int universe) {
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

  public List<Stop> hosts() {
    return hosts;
  }

  public int hostCount() {
    return hosts.size();
  }

  public String hostName(int host) {
    return hosts.get(host).name();
  }

  public int node(int host) {
    return hosts.get(host).node();
  }

  public int nodeOf(int rank) {
    return node(hostOfRank[rank]);
  }

  /** The hosts that have any of these ranks. */
  public BitSet hostsOf(RankSet ranks) {
    BitSet found = new BitSet();
    if (ranks.size() == size()) {
      found.set(0, hostCount());
    } else {
      ranks.forEach(rank -> found.set(hostOfRank[rank]));
    }
    return found;
  }

  public int hostOf(int rank) {
    return hostOfRank[rank];
  }

  public String hostNameOf(int rank) {
    return hostName(hostOfRank[rank]);
  }

  public int[] ranksOn(int host) {
    return ranksOfHost[host].clone();
  }

  public int sizeOn(int host) {
    return ranksOfHost[host].length;
  }

  /** A rank's local rank: its index among the job's ranks on its host. */
  public int localRankOf(int rank) {
    return localRank[rank];
  }

  /** How many ranks in a row, from this one on, share its host. */
  public int runLength(int first) {
    int end = first + 1;
    while (end < size() && hostOfRank[end] == hostOfRank[first]) {
      end++;
    }
    return end - first;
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
