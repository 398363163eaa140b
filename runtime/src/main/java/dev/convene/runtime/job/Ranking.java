package dev.convene.runtime.job;

/** How ranks are numbered once they have their places. */
public enum Ranking {
  /** Host by host, and within a host part by part. */
  FILL,
  /** Host by host, and within a host in the order of the mapping. */
  SLOT,
  /** Host by host, and within a host across its parts. */
  PART,
  /** Across the hosts. */
  NODE,
  /** Across all the parts of all the hosts. */
  SPAN
}
