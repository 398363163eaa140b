package dev.convene.trace.model;

import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.CommDefinition.Origin;
import dev.convene.ranklog.log.CommDefinitions;
import dev.convene.ranklog.log.LogFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Replays one rank's communicator definitions on a {@link CommTable}, to compute their global ids.
 */
final class CommHistory {
  static final int MAX_COMMUNICATORS = 100_000;

  /** A member that the rank could not identify, such as a process of another job. */
  static final Member UNKNOWN_MEMBER = new Member(0, -1);

  private static final int MAX_MEMBERS = 1 << 20;

  /**
   * One of the rank's communicators.
   *
   * @param parent the global id of the communicator that it was created from, if known
   */
  record RankComm(
      CommIdentity identity,
      Optional<Long> parent,
      String madeBy,
      List<Member> local,
      List<Member> remote) {}

  /**
   * One side of an inter-communicator whose other side has not been found yet.
   *
   * @param expected the other side's members, as far as the rank knew them
   * @param time when the creating call returned
   */
  record PendingSide(CommIdentity side, List<Member> expected, Origin origin, long time) {}

  private final LogFile log;
  private final long clockOffset;
  private final CommDefinitions definitions;
  private final CommTable table;
  private final List<RankComm> comms = new ArrayList<>();
  private int next;

  /** {@code clockOffset} turns the host's time of day into the launcher's. */
  CommHistory(LogFile log, long clockOffset) throws IOException {
    this.log = log;
    this.clockOffset = clockOffset;
    definitions = CommDefinitions.read(log, MAX_COMMUNICATORS);
    table = new CommTable(log.header().job(), log.header().size(), log.header().rank());
    add(table.world(), Optional.empty(), "", table.world().identity().members(), List.of());
    add(
        table.self(),
        Optional.of(table.world().id()),
        "",
        table.self().identity().members(),
        List.of());
  }

  /** The communicators so far. The one with number N in the log is at index N - 1. */
  List<RankComm> comms() {
    return comms;
  }

  /** Whether the rank created more than {@link #MAX_COMMUNICATORS}. */
  boolean isOverLimit() {
    return definitions.hasMore();
  }

  /**
   * Replays definitions until the end, or until one needs the other side of an inter-communicator.
   */
  Optional<PendingSide> advance() throws IOException {
    for (; next < definitions.list().size(); next++) {
      CommDefinition definition = definitions.list().get(next);
      if (definition.id() != comms.size() + 1) {
        throw log.damaged("its communicator " + definition.id() + " is out of order");
      }
      long parent = get(definition.parent()).identity().id();
      List<Member> local = members(definition, false);
      List<Member> remote = members(definition, true);
      switch (definition.origin()) {
        case AS_INTRA -> add(table.derive(parent, local), definition, local, List.of());
        case AS_INTER -> add(table.deriveInter(parent, local, remote), definition, local, remote);
        case BY_BRIDGE, BY_SPAWNING, BY_BEING_SPAWNED, BY_PORT -> {
          long time = log.header().time(definition.ticks()) + clockOffset;
          return Optional.of(
              new PendingSide(table.side(parent), remote, definition.origin(), time));
        }
      }
    }
    return Optional.empty();
  }

  /** Completes the inter-communicator at which {@link #advance} stopped. */
  void join(CommIdentity own, CommIdentity other) throws IOException {
    add(table.join(own, other), definitions.list().get(next++), own.members(), other.members());
  }

  private void add(
      CommTable.Entry entry, CommDefinition definition, List<Member> local, List<Member> remote)
      throws IOException {
    boolean spawned = definition.origin() == Origin.BY_BEING_SPAWNED;
    String call =
        definition.name() < log.names().size() ? log.names().get(definition.name()).text() : "";
    add(
        entry,
        spawned ? Optional.empty() : Optional.of(get(definition.parent()).identity().id()),
        call.isEmpty() ? "an untraced call" : call,
        local,
        remote);
  }

  private void add(
      CommTable.Entry entry,
      Optional<Long> parent,
      String madeBy,
      List<Member> local,
      List<Member> remote) {
    String label = definitions.labels().get(comms.size() + 1);
    if (label != null) {
      table.rename(entry.id(), label);
    }
    CommIdentity identity = table.byId(entry.id()).orElseThrow().identity();
    comms.add(new RankComm(identity, parent, madeBy, local, remote));
  }

  private List<Member> members(CommDefinition definition, boolean remote) throws IOException {
    List<Member> members = new ArrayList<>();
    for (CommDefinition.MemberRange range : definition.ranges()) {
      if (range.count() < 0 || range.count() > MAX_MEMBERS - members.size()) {
        throw log.damaged("a communicator has " + range.count() + " members");
      } else if (range.remote() == remote) {
        List<Member> base = range.base() == 0 ? List.of() : all(get(range.base()));
        for (long i = 0; i < range.count(); i++) {
          long index = range.first() + i * range.stride();
          members.add(index >= 0 && index < base.size() ? base.get((int) index) : UNKNOWN_MEMBER);
        }
      }
    }
    // A program may create many duplicates, so they share the parent's list.
    List<Member> parents = get(definition.parent()).local();
    return members.equals(parents) ? parents : List.copyOf(members);
  }

  private static List<Member> all(RankComm comm) {
    return comm.remote().isEmpty()
        ? comm.local()
        : Stream.concat(comm.local().stream(), comm.remote().stream()).toList();
  }

  private RankComm get(int id) throws IOException {
    if (id < 1 || id > comms.size()) {
      throw log.damaged("it uses its communicator " + id + " before it defines it");
    }
    return comms.get(id - 1);
  }
}
