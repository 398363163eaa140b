package dev.convene.trace.model;

import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.Gap;
import dev.convene.ranklog.log.Header;
import dev.convene.ranklog.log.LogFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Numbers the ranks, picks the log to use for each, and says what is missing and why. */
final class Intake {
  static final String UNSEEN =
      "no call of MPI_Init went through the dynamic linker. A program cannot be traced if it uses no"
          + " MPI, has its MPI linked in statically, looks MPI's functions up by itself, uses only"
          + " MPI sessions, or is started without LD_PRELOAD";

  private final Map<Long, Integer> firstRanks = new HashMap<>();
  private final SortedMap<Integer, LogFile> usable = new TreeMap<>();
  private final Set<Integer> heardOf = new HashSet<>();
  private final Map<String, List<Integer>> troubles = new LinkedHashMap<>();
  private int unbegun;
  private int size;

  Intake(List<Path> files, Manifest manifest) throws IOException {
    List<LogFile> logs = new ArrayList<>();
    for (Path file : files) {
      LogFile.open(file).ifPresentOrElse(logs::add, () -> unbegun++);
    }
    logs.sort(Comparator.comparingLong(log -> manifest.beginning(log.header())));
    Map<String, Integer> sizes = new LinkedHashMap<>();
    logs.forEach(log -> sizes.merge(log.header().job(), log.header().size(), Math::max));
    sizes.forEach(
        (job, ranks) -> {
          firstRanks.put(GlobalId.ofWorld(job), size);
          size += ranks;
        });
    for (LogFile log : logs) {
      take(log, sizes.getOrDefault(log.header().job(), 0));
    }
    for (int rank = 0; rank < size; rank++) {
      if (!heardOf.contains(rank)) {
        note(rank, "left no log" + (unbegun > 0 ? "" : ": either its host was lost, or " + UNSEEN));
      }
    }
  }

  int size() {
    return size;
  }

  /** By rank. */
  SortedMap<Integer, LogFile> logs() {
    return usable;
  }

  /** A member's rank in the trace, or -1. */
  int numberOf(Member member) {
    Integer first = firstRanks.get(member.world());
    return first == null ? -1 : first + member.rank();
  }

  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (unbegun > 0) {
      notes.add(
          Words.count(unbegun, "rank")
              + " could not begin a log: the disk was full, or ulimit -f or -v is too low");
    }
    troubles.forEach((trouble, ranks) -> notes.add(Words.ranks(ranks) + " " + trouble));
    return notes;
  }

  private void take(LogFile log, int worldSize) {
    Header header = log.header();
    int rank = numberOf(new Member(GlobalId.ofWorld(header.job()), header.rank()));
    heardOf.add(rank);
    if (header.gaps().contains(Gap.STARTED_BY_F08)) {
      note(rank, "cannot be traced: Fortran's mpi_f08 is not supported, only mpif.h and 'use mpi'");
    } else if (header.gaps().contains(Gap.UNKNOWN_ABI)) {
      note(
          rank,
          "cannot be traced: %s has neither Open MPI's binary interface nor MPICH's"
              .formatted(header.library()));
    } else if (header.size() != worldSize || usable.putIfAbsent(rank, log) != null) {
      note(rank, "started MPI in more than one process, of which only the first is shown");
    } else {
      if (header.gaps().contains(Gap.SOME_F08)) {
        note(rank, "may have made calls through Fortran's mpi_f08, which are not all shown");
      }
      if (header.gaps().contains(Gap.COMMUNICATORS)) {
        note(rank, "made more communicators than the log had room for");
      }
      if (log.isCut()) {
        note(rank, "left a log that has since been cut short, so calls are missing");
      }
    }
  }

  void note(int rank, String trouble) {
    troubles.computeIfAbsent(trouble, _ -> new ArrayList<>()).add(rank);
  }
}
