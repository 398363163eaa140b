package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What the Node does for a running rank. */
public interface RankServices {
  /** Work that reads files, and so runs off the event loop. */
  interface Reading<T> {
    T from(TextFile.Reader files) throws JobException;
  }

  /** How an MPI takes the host's hwloc topology. */
  enum TopologyForm {
    /** The XML itself, for Open MPI and libpmix. */
    TEXT,
    /** The same, for a rank that has asked for it by a key, and so is ready to wait for it. */
    REQUESTED_TEXT,
    /** The path of an XML file, for MPICH. */
    FILE
  }

  /** Answers with the topology, or with nothing if the rank is to discover it by itself. */
  void topology(TopologyForm form, Consumer<Optional<String>> answer);

  /** The pid of the process that was started as a rank of this job here, while it runs. */
  OptionalInt pidOf(int rank);

  /** Makes the directory of a rank of this job here, and answers with its path. */
  void directoryOf(int rank, Consumer<Optional<String>> answer);

  /** Answers with the host's physical memory in bytes. */
  void physicalMemory(Consumer<OptionalLong> answer);

  /** The address of the rank's PMIx server. */
  String serverUri();

  void removeAtEnd(Storage.Cleanup cleanup);

  /** Reads the files that a spawn names, absolutely or from the rank's starting directory. */
  <T> void read(Reading<T> reading, Consumer<T> done, Consumer<JobException> failed);

  /** Answers with the state of a file that is named in the same way, if it has one. */
  void stat(String name, Consumer<Optional<Storage.FileState>> answer);

  /** Answers with the rank's place, if it runs an MPI library and its stack can be taken. */
  void placeInMpi(Consumer<Optional<Inspection.Place>> answer);

  /** The last lines of the rank's stderr. */
  List<String> stderrTail();

  /** Adds whole lines to the rank's output, unless too much of that is unread. */
  boolean print(StreamName stream, byte[] lines);

  /**
   * Whether the rank, which has just joined, is held for a debugger. If so, {@code resume} runs
   * when it is released.
   */
  boolean holds(Runnable resume);
}
