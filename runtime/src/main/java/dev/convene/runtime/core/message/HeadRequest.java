package dev.convene.runtime.core.message;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A request of a rank or a tool that only the Head can answer, because it concerns other jobs. */
public sealed interface HeadRequest {
  /** Tell the asker's Node of these jobs. */
  record DescribeJobs(List<String> jobs) implements HeadRequest {}

  /**
   * Start a job. The answer is its name.
   *
   * @param layout the values of {@code map-by}, {@code rank-by}, {@code bind-to} and their like
   * @param kvs the keys that its ranks find in PMI's key-value space
   * @param newHosts those that must join the pool first
   */
  record Spawn(
      List<Program> programs,
      Map<String, String> layout,
      Map<String, String> kvs,
      SpawnOptions options,
      List<HostEntry> newHosts)
      implements HeadRequest {}

  /**
   * One program of a spawn. What it does not set is taken from the parent.
   *
   * @param directory absolute, or relative to the parent's
   * @param set the process set that its ranks form
   */
  record Program(
      List<String> command,
      int ranks,
      List<EnvironmentEdit> edits,
      String directory,
      List<String> searchPath,
      List<HostEntry> hosts,
      Optional<String> set) {}

  /** A change to one variable. */
  record EnvironmentEdit(Kind kind, String name, String value, String separator) {
    /** {@code ADD} sets a variable that is not set. */
    public enum Kind {
      SET,
      ADD,
      UNSET,
      PREPEND,
      APPEND
    }
  }

  record Publish(Map<String, Value> names, Range range, Persistence persistence)
      implements HeadRequest {}

  /** Look names up. The answer comes when at least {@code awaited} of them are published. */
  record Lookup(List<String> names, Range range, int awaited, Optional<Duration> limit)
      implements HeadRequest {}

  /** Unpublish these names, or with none, all of the asker's. */
  record Unpublish(List<String> names) implements HeadRequest {}

  /**
   * Raise an event. {@code listed} has the targets of {@link Range#LISTED}. An event that is {@code
   * kept} also reaches handlers that register later.
   */
  record Notify(Event event, Range range, List<Proc> listed, boolean kept) implements HeadRequest {}

  record Kill(List<Proc> targets, Signal signal) implements HeadRequest {}

  /**
   * Keep a copy of these ranks' output from now on.
   *
   * @param number unique among the pulls of the asker's Node
   * @param channels PMIx's bits for stdout and stderr
   */
  record StartPull(int number, List<Proc> sources, int channels) implements HeadRequest {}

  /** The answer comes when there is output, and has an entry for each piece of it. */
  record ReadPull(int number) implements HeadRequest {
    public static Published piece(Proc source, int channel, byte[] bytes) {
      return new Published(source, String.valueOf(channel), Value.of(bytes));
    }

    public static int channelOf(Published piece) {
      return Integer.parseInt(piece.name());
    }
  }

  /** This has no answer, and neither has an open {@link ReadPull}. */
  record EndPull(int number) implements HeadRequest {}

  /** Lists a group that the asker leads, for queries. With no members, it ends the listing. */
  record ListGroup(String name, List<Proc> members) implements HeadRequest {}

  /**
   * Sample the use of resources. The answer has an entry for each rank, host, disk or interface. An
   * empty list selects all.
   *
   * @param fields the keys that are wanted in each entry
   * @param procs the ranks, or those whose hosts are meant; by default the asker's family
   * @param hosts selected by name, besides those in {@code nodes}
   * @param devices the names of disks or interfaces
   */
  record Sample(
      Subject subject,
      List<String> fields,
      List<Proc> procs,
      List<String> hosts,
      List<Integer> nodes,
      List<String> devices)
      implements HeadRequest {
    /** What is sampled. */
    public enum Subject {
      RANKS,
      HOSTS,
      DISKS,
      INTERFACES
    }
  }

  /** The answer has an entry for each key that is known. */
  record Query(List<Question> questions) implements HeadRequest {}

  /** One of PMIx's query keys, and the values of its qualifiers. */
  record Question(String key, Map<String, String> qualifiers) {
    // Convene's own keys, for PMIx_Resolve_peers and PMIx_Resolve_nodes.
    public static final String PEERS = "convene.peers";
    public static final String HOSTS = "convene.hosts";

    /** Convene's own key for the ranks of the asker's family on a host. */
    public static final String FAMILY_ON_HOST = "convene.family";

    /** The keys that a rank's own Node answers, and the Head never gets. */
    public static final List<String> OF_HOST =
        List.of(PMIX_PROC_URI, PMIX_SERVER_URI, PMIX_HWLOC_XML_V2);

    /** Empty if it is not given. */
    public String qualifier(String name) {
      return qualifiers.getOrDefault(name, "");
    }
  }

  /** The Head's answer. */
  record Reply(Status status, List<Published> values) {
    public static Reply of(Status status) {
      return new Reply(status, List.of());
    }
  }
}
