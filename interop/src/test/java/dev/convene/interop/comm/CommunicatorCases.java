package dev.convene.interop.comm;

import static dev.convene.interop.comm.RankAssertions.check;
import static dev.convene.interop.comm.RankAssertions.failing;
import static dev.convene.interop.comm.RankAssertions.same;

import dev.convene.comm.Attribute;
import dev.convene.comm.Census;
import dev.convene.comm.CommException.Reason;
import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import dev.convene.comm.Op;
import dev.convene.pmix.App;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A program that creates communicators in every way. If its arguments are a command, it spawns that
 * command.
 */
public final class CommunicatorCases {
  private CommunicatorCases() {}

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      if (Communicator.parent().isPresent()) {
        useInterCommunicator(Communicator.parent().get(), true);
      } else if (arguments.length > 0) {
        App child = App.of(arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
        useInterCommunicator(world.spawn(child.ranks(3)), false);
        if (System.getenv("CONVENE_JOB") != null) {
          failing(Reason.LAUNCHER, "cannot spawn", () -> world.spawn(App.of("./absent")));
        }
      } else {
        splitAndConnect(world);
        attributes(world);
      }
      RankAssertions.passed(world);
    }
  }

  /** Needs five ranks. */
  private static void splitAndConnect(Communicator world) {
    int rank = world.rank();
    Communicator half = world.split(rank % 2, -rank);
    half.setName(rank % 2 == 0 ? "even" : "odd");
    same(gather(half, rank), rank % 2 == 0 ? new int[] {4, 2, 0} : new int[] {3, 1}, "split");

    int[] hosts = gather(world, world.host().hashCode());
    try (Communicator near = world.splitByHost()) {
      int[] wanted = IntStream.range(0, 5).filter(r -> hosts[r] == hosts[rank]).toArray();
      same(gather(near, rank), wanted, "splitByHost");
    }
    if (rank == 1 || rank == 4) {
      same(gather(world.create(4, 1), rank), new int[] {4, 1}, "create");
    }

    InterCommunicator inter = half.connect(0, world, rank % 2 == 0 ? 3 : 4, 9);
    same(inter.remoteSize(), 5 - half.size(), "remoteSize");
    Census census = world.census();
    // The world, five selves, two halves, the pair, and the inter-communicator with its sides.
    same(census.entries().size(), 12, "census " + census);
    check(
        census.entries().contains(new Census.Entry(inter.id(), Census.Kind.INTER, "", 5)), "inter");
    check(census.entries().stream().anyMatch(e -> e.name().equals("odd") && e.size() == 2), "name");
    int[] hashes = gather(world, census.toString().hashCode());
    same(Arrays.stream(hashes).distinct().count(), 1L, "all ranks number alike");
    useInterCommunicator(inter, rank % 2 == 0);
  }

  private static void useInterCommunicator(InterCommunicator original, boolean high) {
    try (InterCommunicator inter = original.duplicate()) {
      for (int peer = 0; peer < inter.remoteSize(); peer++) {
        inter.send(new long[] {inter.id(), inter.rank()}, peer, 0);
      }
      long[] got = new long[2];
      for (int i = 0; i < inter.remoteSize(); i++) {
        int source = inter.receive(got, Communicator.ANY_SOURCE, 0).source();
        same(got, new long[] {inter.id(), source}, "from the other side");
      }
      inter.barrier();
      Communicator merged = inter.merge(high);
      same(merged.rank(), inter.rank() + (high ? inter.remoteSize() : 0), "merged rank");
      same(merged.allReduce(1, Op.SUM), (long) inter.size() + inter.remoteSize(), "merged size");
      same(merged.allReduce(merged.id(), Op.MIN), merged.id(), "merged id");
      Communicator tied = inter.merge(false);
      same(gather(tied, tied.rank()), IntStream.range(0, merged.size()).toArray(), "a tie");
    }
  }

  private static void attributes(Communicator world) {
    Attribute<String> kept = Attribute.uninherited();
    Attribute<Integer> depth = Attribute.inherited(d -> d + 1);
    world.setAttribute(kept, "here");
    world.setAttribute(depth, 1);
    Communicator copy = world.duplicate();
    same(world.attribute(kept), Optional.of("here"), "attribute");
    same(copy.attribute(kept), Optional.empty(), "not inherited");
    same(copy.attribute(depth), Optional.of(2), "inherited");
    check(copy.id() != world.id() && copy.id() != world.duplicate().id(), "ids differ");
  }

  private static int[] gather(Communicator comm, int own) {
    int[] all = new int[comm.size()];
    comm.allGather(new int[] {own}, all);
    return all;
  }
}
