package mpi;

import dev.convene.comm.Communicator;

/** The state of this process from {@code MPI.Init} to {@code MPI.Finalize}. */
final class Lifecycle {
  private static final long START = System.nanoTime();

  private static volatile boolean initialized;
  private static volatile boolean running;
  private static int threadLevel;
  private static long mainThread;

  private Lifecycle() {}

  static synchronized void initialize(int level) {
    if (initialized) {
      throw new MpiError(MPI.ERR_OTHER, "MPI.Init was already called");
    } else if (level < MPI.THREAD_SINGLE || level > MPI.THREAD_MULTIPLE) {
      throw new MpiError(MPI.ERR_ARG, level + " is no level of thread support");
    }
    MPI.COMM_WORLD.open(Communicator.world(), "MPI_COMM_WORLD");
    MPI.COMM_SELF.open(Communicator.self(), "MPI_COMM_SELF");
    threadLevel = level;
    mainThread = Thread.currentThread().threadId();
    initialized = true;
    running = true;
  }

  /**
   * The barrier keeps this rank in the job while others may still probe for its messages, or cancel
   * a receive from it.
   */
  static void finish() {
    DetachedSends.awaitAll();
    Communicator.world().barrier();
  }

  static void close() {
    Communicator world = Communicator.world();
    running = false;
    world.close();
  }

  static void checkRunning() {
    if (!running) {
      throw new MpiError(
          MPI.ERR_OTHER,
          initialized ? "MPI.Finalize was already called" : "MPI.Init was not called");
    }
  }

  static boolean isRunning() {
    return running;
  }

  static boolean isInitialized() {
    return initialized;
  }

  static int threadLevel() {
    return threadLevel;
  }

  static boolean isMainThread() {
    return Thread.currentThread().threadId() == mainThread;
  }

  static double seconds() {
    return (System.nanoTime() - START) / 1e9;
  }
}
