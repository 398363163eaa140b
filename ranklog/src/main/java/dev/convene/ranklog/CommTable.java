package dev.convene.ranklog;

import dev.convene.ranklog.CommIdentity.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One rank's communicators, filled by the rank itself or from its log. It is not thread-safe.
 *
 * <p>A child's global id is a hash of its parent's id, its members, and the number of earlier
 * children with the same parent and members. Every member took part in creating those earlier
 * children, so all members get the same id without a message. This holds even if other ranks of the
 * parent took no part, as in MPI_Comm_create_group.
 */
public final class CommTable {
  /**
   * A row of the table.
   *
   * @param localId counts from 0 in the order of creation, and is never used twice
   */
  public record Entry(int localId, CommIdentity identity) {
    /** The global id. */
    public long id() {
      return identity.id();
    }
  }

  private final Map<Long, Entry> entries = new HashMap<>();
  private final Map<Long, Long> idsByHandle = new HashMap<>();

  /**
   * For each parent, the number of children so far with each list of members. The inner key is the
   * id of the first such child.
   */
  private final Map<Long, Map<Long, Long>> counts = new HashMap<>();

  private final long world;
  private final long self;
  private int created;

  /** The table of a rank that has just started. It holds MPI_COMM_WORLD and MPI_COMM_SELF. */
  public CommTable(String job, int size, int rank) {
    List<Member> members = Member.ofJob(job, size);
    world =
        add(new CommIdentity(GlobalId.ofWorld(job), Kind.INTRA, List.of(), members, "world")).id();
    self = derive(world, List.of(members.get(rank))).id();
    rename(self, "self");
  }

  public Entry world() {
    return get(world);
  }

  public Entry self() {
    return get(self);
  }

  /** Adds an intra-communicator: a duplicate, a subset, or a merged inter-communicator. */
  public Entry derive(long parent, List<Member> members) {
    return add(child(Kind.INTRA, parent, members));
  }

  /**
   * The local side of a new inter-communicator. The two leaders exchange their sides, and every
   * member then passes both to {@link #join}.
   */
  public CommIdentity side(long parent) {
    return child(Kind.LOCAL, parent, get(parent).identity().members());
  }

  /** Adds an inter-communicator and its two sides, which came from {@link #side}. */
  public Entry join(CommIdentity local, CommIdentity remote) {
    add(local.withKind(Kind.LOCAL));
    add(remote.withKind(Kind.REMOTE));
    CommIdentity first = local.id() < remote.id() ? local : remote;
    CommIdentity second = local.id() < remote.id() ? remote : local;
    return add(
        new CommIdentity(
            GlobalId.ofInter(local.id(), remote.id()),
            Kind.INTER,
            List.of(first.id(), second.id()),
            Stream.concat(first.members().stream(), second.members().stream()).toList(),
            ""));
  }

  /** Adds a duplicate or a subset of an inter-communicator. The leaders need no exchange. */
  public Entry deriveInter(long parent, List<Member> local, List<Member> remote) {
    long firstId =
        GlobalId.ofInter(GlobalId.ofChild(parent, 0, local), GlobalId.ofChild(parent, 0, remote));
    long seed = firstId + count(parent, firstId);
    return join(child(Kind.LOCAL, parent, seed, local), child(Kind.REMOTE, parent, seed, remote));
  }

  /** The local or the remote side of an inter-communicator. */
  public CommIdentity sideOf(long inter, Kind kind) {
    return get(inter).identity().parents().stream()
        .map(side -> get(side).identity())
        .filter(side -> side.kind() == kind)
        .findFirst()
        .orElseThrow();
  }

  /** Maps a program's handle to a communicator, replacing any earlier mapping. */
  public void bind(long handle, long id) {
    idsByHandle.put(handle, get(id).id());
  }

  public void rename(long id, String name) {
    Entry entry = get(id);
    entries.put(id, new Entry(entry.localId(), entry.identity().withName(name)));
  }

  /** Forgets a handle and its communicator, so that a long run's table does not grow. */
  public void free(long handle) {
    Entry entry = entries.remove(idsByHandle.remove(handle));
    if (entry != null) {
      counts.remove(entry.id());
      if (entry.identity().kind() == Kind.INTER) {
        entry.identity().parents().forEach(entries::remove);
      }
    }
  }

  public Optional<Entry> byId(long id) {
    return Optional.ofNullable(entries.get(id));
  }

  /** The current entries as a catalog, which can be merged with other ranks' catalogs. */
  public CommCatalog catalog() {
    return CommCatalog.of(entries.values().stream().map(Entry::identity).toList());
  }

  private CommIdentity child(Kind kind, long parent, List<Member> members) {
    return child(kind, parent, count(parent, GlobalId.ofChild(parent, 0, members)), members);
  }

  private static CommIdentity child(Kind kind, long parent, long count, List<Member> members) {
    return new CommIdentity(
        GlobalId.ofChild(parent, count, members), kind, List.of(parent), members, "");
  }

  private long count(long parent, long firstId) {
    return counts.computeIfAbsent(parent, _ -> new HashMap<>()).merge(firstId, 1L, Long::sum) - 1;
  }

  private Entry add(CommIdentity identity) {
    Entry entry = new Entry(created++, identity);
    entries.put(identity.id(), entry);
    return entry;
  }

  private Entry get(long id) {
    return byId(id)
        .orElseThrow(
            () ->
                new IllegalArgumentException("no communicator has the id " + Long.toHexString(id)));
  }
}
