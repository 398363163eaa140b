package dev.convene.trace.model;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.CommCatalog;
import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.LogFile;
import dev.convene.trace.model.CommHistory.PendingSide;
import dev.convene.trace.model.CommHistory.RankComm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;

/**
 * Merges the communicators of all logs into one list, with one entry for each global id.
 *
 * <p>It runs each rank's {@link CommHistory} until that needs the other side of an
 * inter-communicator. When all remaining ranks are blocked, {@link InterCommMatcher} pairs their
 * sides and the ranks resume.
 */
final class CommMerger {
  /** A communicator as one rank uses it: its global id, and the index of the group of its peers. */
  private record CommUse(long id, int peers) {}

  private record BlockedRank(LogFile log, CommHistory history, PendingSide pending) {}

  private final Map<Long, RankComm> found = new LinkedHashMap<>();
  private final Map<Long, CommIdentity> identities = new HashMap<>();
  private final Map<LogFile, List<CommUse>> uses = new HashMap<>();
  private final Set<LogFile> overLimit = new HashSet<>();
  private final Map<Long, TracedComm> merged = new HashMap<>();
  private final List<TracedComm> list = new ArrayList<>();
  private final InterCommMatcher matcher = new InterCommMatcher();
  private final List<BlockedRank> blocked = new ArrayList<>();
  private final ToIntFunction<Member> numbering;

  CommMerger(List<LogFile> logs, JobManifest manifest, ToIntFunction<Member> numbering)
      throws IOException {
    this.numbering = numbering;
    for (LogFile log : logs) {
      CommHistory history = new CommHistory(log, manifest.clockOffset(log.header()));
      if (history.isOverLimit()) {
        overLimit.add(log);
      }
      resume(log, history, history.advance());
    }
    while (!blocked.isEmpty()) {
      matcher.match(blocked.stream().map(BlockedRank::pending).toList());
      List<BlockedRank> round = List.copyOf(blocked);
      blocked.clear();
      for (BlockedRank rank : round) {
        resume(rank.log(), rank.history(), Optional.of(rank.pending()));
      }
    }
    found.keySet().forEach(this::comm);
  }

  List<TracedComm> list() {
    return list;
  }

  boolean isOverLimit(LogFile log) {
    return overLimit.contains(log);
  }

  List<TracedRank.CommView> viewsOf(LogFile log) {
    return requireNonNull(uses.get(log)).stream()
        .map(
            use ->
                new TracedRank.CommView(comm(use.id()), comm(use.id()).groups().get(use.peers())))
        .toList();
  }

  private void resume(LogFile log, CommHistory history, Optional<PendingSide> first)
      throws IOException {
    for (Optional<PendingSide> pending = first; pending.isPresent(); pending = history.advance()) {
      Optional<CommIdentity> partner = matcher.partnerOf(pending.get());
      if (partner.isEmpty()) {
        blocked.add(new BlockedRank(log, history, pending.get()));
        return;
      }
      history.join(pending.get().side(), partner.get());
    }
    try {
      uses.put(log, history.comms().stream().map(this::merge).toList());
    } catch (IllegalArgumentException e) {
      throw log.damaged("it disagrees with another log: " + e.getMessage());
    }
  }

  /** The two groups of an inter-communicator stay in the order of the first log that has it. */
  private CommUse merge(RankComm comm) {
    long id = comm.identity().id();
    identities.merge(
        id,
        comm.identity(),
        (one, other) -> CommCatalog.of(List.of(one, other)).identities().get(0));
    RankComm first = found.computeIfAbsent(id, _ -> comm);
    if (first.parent().isEmpty() && comm.parent().isPresent()) {
      // A spawned rank does not know the parent communicator, so take it from a spawning rank.
      found.put(
          id,
          new RankComm(
              first.identity(), comm.parent(), comm.madeBy(), first.local(), first.remote()));
    }
    return new CommUse(id, !comm.remote().isEmpty() && comm.local().equals(first.local()) ? 1 : 0);
  }

  private TracedComm comm(long id) {
    TracedComm comm = merged.get(id);
    if (comm == null) {
      RankComm first = requireNonNull(found.get(id));
      Optional<TracedComm> parent = first.parent().map(this::comm);
      List<int[]> groups =
          first.remote().isEmpty()
              ? List.of(numbers(first.local(), parent))
              : List.of(numbers(first.local(), parent), numbers(first.remote(), parent));
      String name = requireNonNull(identities.get(id)).name();
      comm = new TracedComm(list.size(), id, name, first.madeBy(), parent, groups);
      merged.put(id, comm);
      list.add(comm);
    }
    return comm;
  }

  /** The members as ranks of the trace. A duplicate shares its parent's array, to save memory. */
  private int[] numbers(List<Member> members, Optional<TracedComm> parent) {
    int[] numbers = members.stream().mapToInt(numbering).toArray();
    return parent
        .map(comm -> comm.groups().getFirst())
        .filter(group -> Arrays.equals(group, numbers))
        .orElse(numbers);
  }
}
