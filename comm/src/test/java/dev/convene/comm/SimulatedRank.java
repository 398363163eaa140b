package dev.convene.comm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.SimulatedNetwork;
import dev.convene.comm.link.SimulatedScheduler;
import dev.convene.pmix.data.Proc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * One rank of a job that runs inside the test's JVM. Its {@link Endpoint}, communicators and links
 * are the real ones; the sockets, the selector, the clock and the scheduling are simulated.
 *
 * <p>A rank has one thread, and no background progress. PMIx and the handshake are left out. The
 * interop module's {@code CommTest} covers those.
 */
final class SimulatedRank {
  final Communicator world;
  final int rank;
  final int size;

  /** Random numbers that only this rank uses. */
  final SplittableRandom own;

  /** Random numbers that are the same on all ranks, as long as all make the same draws. */
  final SplittableRandom shared;

  private final Proc name;
  private final SimulatedScheduler scheduler;
  private final SimulatedNetwork network;
  private boolean dead;

  private SimulatedRank(
      int rank, int size, long seed, SimulatedScheduler scheduler, SimulatedNetwork network) {
    this.rank = rank;
    this.size = size;
    this.scheduler = scheduler;
    this.network = network;
    shared = new SplittableRandom(seed);
    own = new SplittableRandom(31 * seed + rank).split();
    Proc self = new Proc("job", rank);
    name = self;
    // An oversubscribed rank spins only briefly. Nothing can arrive while a simulated rank spins.
    Endpoint endpoint =
        new Endpoint(
            self, true, network.newSelector(), scheduler::now, peer -> network.connect(self, peer));
    network.listen(self, endpoint.links::submit);
    world = new Session(endpoint, size).world;
  }

  /** Runs one job for each of this many seeds. */
  static void runJobs(int seeds, int size, Consumer<SimulatedRank> program) {
    Seeds.each(seeds, seed -> runJob(seed, size, program));
  }

  /** Runs the program on each rank of one job, and then closes the rank's world. */
  static void runJob(long seed, int size, Consumer<SimulatedRank> program) {
    SplittableRandom random = new SplittableRandom(seed + size);
    long ranksSeed = random.nextLong();
    SimulatedScheduler scheduler = new SimulatedScheduler(random);
    SimulatedNetwork network = new SimulatedNetwork(random, scheduler);
    List<Runnable> programs = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      SimulatedRank each = new SimulatedRank(rank, size, ranksSeed, scheduler, network);
      programs.add(
          () -> {
            program.accept(each);
            each.close();
          });
    }
    scheduler.run(programs);
  }

  /** A message whose every element depends on its id and on the element's index. */
  static int[] message(int id, int count) {
    int[] message = new int[count];
    for (int i = 0; i < count; i++) {
      message[i] = id * 1_000_003 + i + 1;
    }
    return message;
  }

  static void assertFails(Reason reason, String text, Runnable call) {
    assertThatExceptionOfType(CommException.class)
        .isThrownBy(call::run)
        .withMessageContaining(text)
        .satisfies(e -> assertThat(e.reason()).isEqualTo(reason));
  }

  /** The simulated time. */
  Duration now() {
    return Duration.ofNanos(scheduler.now());
  }

  /** Stays outside of any call for this much simulated time. */
  void compute(Duration time) {
    scheduler.sleepUntil(() -> false, time.toNanos());
  }

  /** Sometimes lets other ranks get ahead. */
  void jitter() {
    if (own.nextInt(3) == 0) {
      compute(Duration.ofNanos(own.nextInt(1 << own.nextInt(22))));
    }
  }

  /** Ends the process without closing its world. The program must then return. */
  void die() {
    dead = true;
    network.kill(name);
  }

  /** In the order of {@link Session#close}, which has no connection manager to close here. */
  private void close() {
    if (!dead) {
      world.begin(ApiCall.CLOSE);
      world.endpoint.drain();
      world.end();
      network.stopListening(name);
      world.close();
    }
  }
}
