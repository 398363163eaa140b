package mpi;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An ordered set of processes. */
public final class Group implements Freeable {
  private dev.convene.comm.@Nullable RankGroup members;

  Group(dev.convene.comm.RankGroup members) {
    this.members = members;
  }

  /** {@code MPI_Group_size}. */
  public int getSize() throws MPIException {
    return Errhandler.call(() -> members().size());
  }

  /** This process's rank, or {@code MPI.UNDEFINED} if it is no member. */
  public int getRank() throws MPIException {
    return Errhandler.call(() -> members().rank().orElse(MPI.UNDEFINED));
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void free() throws MPIException {
    Errhandler.call(this::members);
    if (this != MPI.GROUP_EMPTY) {
      members = null;
    }
  }

  /** Whether it was freed. */
  public boolean isNull() {
    return members == null;
  }

  /** The ranks in the second group, with {@code MPI.UNDEFINED} for a process that it lacks. */
  public static int[] translateRanks(Group group1, int[] ranks1, Group group2) throws MPIException {
    return Errhandler.call(
        () -> {
          int[] real = Arrays.stream(ranks1).filter(rank -> rank != MPI.PROC_NULL).toArray();
          int[] found = group1.members().translate(group1.checked(real), group2.members());
          int[] ranks2 = ranks1.clone();
          for (int i = 0, next = 0; i < ranks2.length; i++) {
            if (ranks2[i] != MPI.PROC_NULL) {
              ranks2[i] = found[next] < 0 ? MPI.UNDEFINED : found[next];
              next++;
            }
          }
          return ranks2;
        });
  }

  /** {@code MPI.IDENT}, {@code MPI.SIMILAR} or {@code MPI.UNEQUAL}. */
  public static int compare(Group group1, Group group2) throws MPIException {
    return Errhandler.call(() -> relation(group1.members(), group2.members()));
  }

  /** {@code MPI_Group_union}. */
  public static Group union(Group group1, Group group2) throws MPIException {
    return Errhandler.call(() -> new Group(group1.members().union(group2.members())));
  }

  /** {@code MPI_Group_intersection}. */
  public static Group intersection(Group group1, Group group2) throws MPIException {
    return Errhandler.call(() -> new Group(group1.members().intersection(group2.members())));
  }

  /** {@code MPI_Group_difference}. */
  public static Group difference(Group group1, Group group2) throws MPIException {
    return Errhandler.call(() -> new Group(group1.members().difference(group2.members())));
  }

  /** {@code MPI_Group_incl}. */
  public Group incl(int[] ranks) throws MPIException {
    return Errhandler.call(() -> new Group(members().include(checked(ranks))));
  }

  /** {@code MPI_Group_excl}. */
  public Group excl(int[] ranks) throws MPIException {
    return Errhandler.call(() -> new Group(members().exclude(checked(ranks))));
  }

  /** {@code MPI_Group_range_incl}. A range is a first rank, a last rank and a stride. */
  public Group rangeIncl(int[][] ranges) throws MPIException {
    return incl(Errhandler.call(() -> expand(ranges)));
  }

  /** {@code MPI_Group_range_excl}. */
  public Group rangeExcl(int[][] ranges) throws MPIException {
    return excl(Errhandler.call(() -> expand(ranges)));
  }

  static int relation(dev.convene.comm.RankGroup one, dev.convene.comm.RankGroup other) {
    return one.equals(other) ? MPI.IDENT : one.hasSameMembers(other) ? MPI.SIMILAR : MPI.UNEQUAL;
  }

  dev.convene.comm.RankGroup members() {
    if (members == null) {
      throw new MpiError(MPI.ERR_GROUP, "the group was freed");
    }
    return members;
  }

  private int[] checked(int[] ranks) {
    for (int rank : ranks) {
      MpiError.checkRank(rank, members().size(), MPI.ERR_RANK);
    }
    return ranks;
  }

  private int[] expand(int[][] ranges) {
    IntStream.Builder ranks = IntStream.builder();
    for (int[] range : ranges) {
      if (range.length != 3 || range[2] == 0 || ((long) range[1] - range[0]) * range[2] < 0) {
        throw new MpiError(
            MPI.ERR_RANK,
            Arrays.toString(range) + " is not a first rank, a last rank and a stride towards it");
      }
      for (long rank = range[0]; (range[1] - rank) * range[2] >= 0; rank += range[2]) {
        ranks.add(MpiError.checkRank((int) rank, members().size(), MPI.ERR_RANK));
      }
    }
    return ranks.build().toArray();
  }
}
