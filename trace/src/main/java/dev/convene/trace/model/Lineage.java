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

/** Repeats one rank's making of communicators on a {@link CommTable}, which gives their ids. */
final class Lineage {
  static final int MOST_COMMUNICATORS = 100_000;

  /** A member that the rank could not name. */
  static final Member STRANGER = new Member(0, -1);

  private static final int MOST_MEMBERS = 1 << 20;

  /**
   * One of the rank's communicators.
   *
   * @param parent the global id of the one that it was made from, if any
   */
  record Held(
      CommIdentity identity,
      Optional<Long> parent,
      String madeBy,
      List<Member> local,
      List<Member> remote) {}

  /**
   * One side of an inter-communicator, which waits for the other.
   *
   * @param expected the other side's members, as far as the rank knew them
   * @param time when the call returned
   */
  record Offer(CommIdentity side, List<Member> expected, Origin origin, long time) {}

  private final LogFile log;
  private final long clock;
  private final CommDefinitions definitions;
  private final CommTable table;
  private final List<Held> held = new ArrayList<>();
  private int next;

  /** {@code clock} is added to the host's time of day. */
  Lineage(LogFile log, long clock) throws IOException {
    this.log = log;
    this.clock = clock;
    definitions = CommDefinitions.read(log, MOST_COMMUNICATORS);
    table = new CommTable(log.header().job(), log.header().size(), log.header().rank());
    hold(table.world(), Optional.empty(), "", table.world().identity().members(), List.of());
    hold(
        table.self(),
        Optional.of(table.world().id()),
        "",
        table.self().identity().members(),
        List.of());
  }

  /** Each at its number in the log, less one. */
  List<Held> held() {
    return held;
  }

  /** Goes on to the end, or until it needs the other side of an inter-communicator. */
  Optional<Offer> advance() throws IOException {
    for (; next < definitions.list().size(); next++) {
      CommDefinition made = definitions.list().get(next);
      if (made.id() != held.size() + 1) {
        throw log.damaged("its communicator " + made.id() + " is out of order");
      }
      long parent = get(made.parent()).identity().id();
      List<Member> local = members(made, false);
      List<Member> remote = members(made, true);
      switch (made.origin()) {
        case AS_INTRA -> hold(table.derive(parent, local), made, local, List.of());
        case AS_INTER -> hold(table.deriveInter(parent, local, remote), made, local, remote);
        default -> {
          long time = log.header().time(made.ticks()) + clock;
          return Optional.of(new Offer(table.side(parent), remote, made.origin(), time));
        }
      }
    }
    return Optional.empty();
  }

  /** Answers the offer that {@link #advance} gave. */
  void join(CommIdentity own, CommIdentity other) throws IOException {
    hold(table.join(own, other), definitions.list().get(next++), own.members(), other.members());
  }

  private void hold(
      CommTable.Entry entry, CommDefinition made, List<Member> local, List<Member> remote)
      throws IOException {
    boolean spawned = made.origin() == Origin.BY_BEING_SPAWNED;
    String call = made.name() < log.names().size() ? log.names().get(made.name()).text() : "";
    hold(
        entry,
        spawned ? Optional.empty() : Optional.of(get(made.parent()).identity().id()),
        call.isEmpty() ? "an untraced call" : call,
        local,
        remote);
  }

  private void hold(
      CommTable.Entry entry,
      Optional<Long> parent,
      String madeBy,
      List<Member> local,
      List<Member> remote) {
    String label = definitions.labels().get(held.size() + 1);
    if (label != null) {
      table.rename(entry.id(), label);
    }
    CommIdentity identity = table.byId(entry.id()).orElseThrow().identity();
    held.add(new Held(identity, parent, madeBy, local, remote));
  }

  private List<Member> members(CommDefinition made, boolean remote) throws IOException {
    List<Member> members = new ArrayList<>();
    for (CommDefinition.MemberRange range : made.ranges()) {
      if (range.count() < 0 || range.count() > MOST_MEMBERS - members.size()) {
        throw log.damaged("a communicator has " + range.count() + " members");
      } else if (range.remote() == remote) {
        List<Member> base = range.base() == 0 ? List.of() : all(get(range.base()));
        for (long i = 0; i < range.count(); i++) {
          long index = range.first() + i * range.stride();
          members.add(index >= 0 && index < base.size() ? base.get((int) index) : STRANGER);
        }
      }
    }
    // A program may make many duplicates, which need not each have a list.
    List<Member> parents = get(made.parent()).local();
    return members.equals(parents) ? parents : List.copyOf(members);
  }

  private static List<Member> all(Held comm) {
    return comm.remote().isEmpty()
        ? comm.local()
        : Stream.concat(comm.local().stream(), comm.remote().stream()).toList();
  }

  private Held get(int id) throws IOException {
    if (id < 1 || id > held.size()) {
      throw log.damaged("it uses its communicator " + id + " before it defines it");
    }
    return held.get(id - 1);
  }
}
