package dev.convene.ranklog;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The identity of a communicator, or of one side of an inter-communicator. All members agree on it.
 *
 * @param id the global id
 * @param parents the ids of the parents: none for a world, the two sides for an inter-communicator,
 *     and otherwise one
 * @param members in rank order; for an inter-communicator, the first side and then the second
 * @param name the name that the program set, or empty
 */
public record CommIdentity(
    long id, Kind kind, List<Long> parents, List<Member> members, String name) {
  /** The kind of entry. A side is LOCAL to its own members, and REMOTE to the other side's. */
  public enum Kind {
    INTRA,
    INTER,
    LOCAL,
    REMOTE
  }

  private static final List<Kind> KINDS = List.of(Kind.values());

  public CommIdentity {
    parents = List.copyOf(parents);
    members = List.copyOf(members);
  }

  /** Reads what {@link #write} wrote. */
  public static CommIdentity read(ByteReader in) {
    long id = in.unsigned(Long.BYTES);
    Kind kind = kind(in);
    List<Long> parents = new ArrayList<>();
    for (int left = in.u8(); left > 0; left--) {
      parents.add(in.unsigned(Long.BYTES));
    }
    List<Member> members = new ArrayList<>();
    for (int left = in.i32(); left > 0; left--) {
      members.add(new Member(in.unsigned(Long.BYTES), in.i32()));
    }
    return new CommIdentity(id, kind, parents, members, in.terminatedText());
  }

  public void write(ByteWriter out) {
    out.integer(id, Long.BYTES).u8(KINDS.indexOf(kind)).u8(parents.size());
    parents.forEach(parent -> out.integer(parent, Long.BYTES));
    out.i32(members.size());
    members.forEach(member -> out.integer(member.world(), Long.BYTES).i32(member.rank()));
    out.terminatedText(name);
  }

  CommIdentity withName(String newName) {
    return new CommIdentity(id, kind, parents, members, newName);
  }

  CommIdentity withKind(Kind newKind) {
    return new CommIdentity(id, newKind, parents, members, name);
  }

  /**
   * Merges two ranks' views of one communicator. The result does not depend on the order of merges:
   * LOCAL wins over REMOTE, a name wins over no name, and of two names the lesser wins.
   */
  CommIdentity merge(CommIdentity other) {
    if (!parents.equals(other.parents) || !members.equals(other.members)) {
      throw new IllegalArgumentException("two communicators have the id " + Long.toHexString(id));
    }
    boolean keepsName = other.name.isEmpty() || (!name.isEmpty() && name.compareTo(other.name) < 0);
    Kind first = kind.compareTo(other.kind) < 0 ? kind : other.kind;
    return new CommIdentity(id, first, parents, members, keepsName ? name : other.name);
  }

  private static Kind kind(ByteReader in) {
    int code = in.u8();
    if (code >= KINDS.size()) {
      throw in.malformed("no kind of communicator has the number " + code);
    }
    return KINDS.get(code);
  }
}
