package dev.convene.trace.model;

import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.DamagedLogException;
import dev.convene.ranklog.log.LogFile;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.ranklog.log.MissingData;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Chooses the log to use for each rank, numbers the ranks of all jobs, and collects notes on
 * missing or unusable logs.
 */
final class LogSelection {
  static final String NO_INIT_SEEN =
      "no call of MPI_Init went through the dynamic linker, nor one of MPI_Session_init. A program cannot be traced if it uses no"
          + " MPI, has its MPI linked in statically, looks MPI's functions up by itself,"
          + " or is started without LD_PRELOAD. A JVM rank must use a Communicator";

  private final Map<Long, Integer> firstRanks = new HashMap<>();
  private final SortedMap<Integer, LogFile> usable = new TreeMap<>();
  private final Set<Integer> ranksWithLog = new HashSet<>();
  private final Map<String, List<Integer>> problems = new LinkedHashMap<>();
  private final List<DamagedLogException> damage = new ArrayList<>();
  private int emptyLogs;
  private int size;

  LogSelection(List<Path> files, JobManifest manifest) throws IOException {
    List<LogFile> logs = new ArrayList<>();
    for (Path file : files) {
      try {
        LogFile.open(file).ifPresentOrElse(logs::add, () -> emptyLogs++);
      } catch (DamagedLogException e) {
        reject(e);
      }
    }
    logs.sort(Comparator.comparingLong(log -> manifest.startTime(log.header())));
    Map<String, List<LogFile>> jobs = new LinkedHashMap<>();
    logs.forEach(log -> jobs.computeIfAbsent(log.header().job(), _ -> new ArrayList<>()).add(log));
    jobs.forEach(this::add);
    boolean explained = emptyLogs > 0 || !damage.isEmpty();
    for (int rank = 0; rank < size; rank++) {
      if (!ranksWithLog.contains(rank)) {
        note(
            rank,
            "left no "
                + (explained ? "usable log" : "log: either a host was lost, or " + NO_INIT_SEEN));
      }
    }
  }

  int size() {
    return size;
  }

  /** The usable logs, by rank of the trace. */
  SortedMap<Integer, LogFile> logs() {
    return usable;
  }

  /** Whether some of a rank's calls are lost, because its log is damaged or truncated. */
  boolean hasLostCalls() {
    return (!damage.isEmpty() && usable.size() < size)
        || usable.values().stream().anyMatch(LogFile::isTruncated);
  }

  /** A member's rank in the trace, or -1. */
  int numberOf(Member member) {
    Integer first = firstRanks.get(member.world());
    return first == null ? -1 : first + member.rank();
  }

  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (emptyLogs > 0) {
      notes.add(
          NumberText.count(emptyLogs, "rank")
              + " could not begin a log: the disk was full, or ulimit -f or -v is too low");
    }
    if (!damage.isEmpty()) {
      String others = NumberText.count(damage.size() - 1, "other log");
      notes.add(
          damage.getFirst().getMessage()
              + (damage.size() == 1 ? "; it is left out" : "; it and " + others + " are left out"));
    }
    problems.forEach((problem, ranks) -> notes.add(NumberText.ranks(ranks) + " " + problem));
    return notes;
  }

  /** Drops a damaged log, and keeps the reason for the notes. */
  void reject(DamagedLogException damaged) {
    damage.add(damaged);
    usable.values().removeIf(damaged::isAbout);
  }

  private void add(String job, List<LogFile> logs) {
    int worldSize = majoritySize(logs);
    firstRanks.put(GlobalId.ofWorld(job), size);
    for (LogFile log : logs) {
      if (log.header().size() == worldSize) {
        add(log, size + log.header().rank());
      } else {
        reject(
            log.unusable(
                "is of a world of %d, and its job has %s"
                    .formatted(log.header().size(), NumberText.count(worldSize, "rank"))));
      }
    }
    size += worldSize;
  }

  /** The world size that most ranks report. A rank may also have run a singleton MPI program. */
  private static int majoritySize(List<LogFile> logs) {
    Map<Integer, Set<Integer>> ranksBySize = new HashMap<>();
    for (LogFile log : logs) {
      ranksBySize
          .computeIfAbsent(log.header().size(), _ -> new HashSet<>())
          .add(log.header().rank());
    }
    return Collections.max(
            ranksBySize.entrySet(),
            Map.Entry.<Integer, Set<Integer>>comparingByValue(Comparator.comparingInt(Set::size))
                .thenComparing(Map.Entry.comparingByKey()))
        .getKey();
  }

  private void add(LogFile log, int rank) {
    LogHeader header = log.header();
    ranksWithLog.add(rank);
    if (header.missing().contains(MissingData.STARTED_BY_F08)) {
      note(
          rank,
          "could not be traced by the earlier Convene that ran the job, because of Fortran's mpi_f08");
    } else if (header.missing().contains(MissingData.UNKNOWN_ABI)) {
      note(
          rank,
          "cannot be traced: %s has neither Open MPI's binary interface, nor MPICH's, nor the standard one"
              .formatted(header.library()));
    } else if (usable.putIfAbsent(rank, log) != null) {
      note(rank, "started MPI in more than one process, of which only the first is shown");
    } else {
      if (header.missing().contains(MissingData.SOME_F08)) {
        note(rank, "may have made calls through Fortran's mpi_f08, which are not all shown");
      }
      if (header.missing().contains(MissingData.COMMUNICATORS)) {
        note(rank, "made more communicators than the log had room for");
      }
      if (log.isTruncated()) {
        note(rank, "left a log that has since been cut short, so later calls are missing");
      }
    }
  }

  void note(int rank, String problem) {
    problems.computeIfAbsent(problem, _ -> new ArrayList<>()).add(rank);
  }
}
