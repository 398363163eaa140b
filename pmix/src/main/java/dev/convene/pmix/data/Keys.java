package dev.convene.pmix.data;

import static dev.convene.pmix.standard.Standard.*;

/** The reserved keys by which a launcher describes a job and its ranks. */
public final class Keys {
  /** The number of ranks in the job. */
  public static final Key<Integer> JOB_SIZE = integer(PMIX_JOB_SIZE);

  /** The number of slots that the job may use. */
  public static final Key<Integer> UNIVERSE_SIZE = integer(PMIX_UNIV_SIZE);

  /** The number of hosts that the job runs on. */
  public static final Key<Integer> HOST_COUNT = integer(PMIX_NUM_NODES);

  /** The number of the job's ranks on this host. */
  public static final Key<Integer> LOCAL_SIZE = integer(PMIX_LOCAL_SIZE);

  /** The job's ranks on this host, separated by commas. */
  public static final Key<String> LOCAL_PEERS = text(PMIX_LOCAL_PEERS);

  /** A rank's place among the job's ranks on its host, from 0. */
  public static final Key<Integer> LOCAL_RANK = integer(PMIX_LOCAL_RANK);

  /** Which of the job's programs a rank runs, from 0. */
  public static final Key<Integer> APP_NUMBER = integer(PMIX_APPNUM);

  /** The name of a rank's host. */
  public static final Key<String> HOST_NAME = text(PMIX_HOSTNAME);

  /** A folder on this host that is removed when the job ends. */
  public static final Key<String> JOB_DIRECTORY = text(PMIX_NSDIR);

  private Keys() {}

  /** Whether a key belongs to the standard, so that its value comes from the launcher. */
  public static boolean isReserved(String key) {
    return key.startsWith("pmix");
  }

  // Servers disagree on the width and sign of these, so any integer is taken.
  private static Key<Integer> integer(String name) {
    return new Key<>(name, Value::asInt);
  }

  private static Key<String> text(String name) {
    return new Key<>(name, Value::asString);
  }
}
