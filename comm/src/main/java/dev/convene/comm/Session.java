package dev.convene.comm;

import static dev.convene.pmix.standard.Standard.*;
import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.ConnectionManager;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.io.IOException;
import java.nio.channels.Selector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This process's membership of its job, from {@code MPI_Init} to {@code MPI_Finalize} in MPI's
 * terms. A process can join only once.
 */
final class Session {
  private static @Nullable Session current;

  final Endpoint endpoint;
  final CommTable table;
  final String host;
  final Communicator world;
  final Communicator self;
  final Optional<InterCommunicator> parent;

  /** The names of this job and of those connected to it, by the ids of their worlds. */
  private final Map<Long, String> jobs = new HashMap<>();

  // Both are null in a process that no launcher started.
  private final @Nullable Pmix pmix;
  private final @Nullable ConnectionManager connections;

  /** A session with no launcher. The endpoint's connector is the only way to other ranks. */
  Session(Endpoint endpoint, int size) {
    this.endpoint = endpoint;
    pmix = null;
    connections = null;
    host = "localhost";
    table = newTable(size);
    world = new Communicator(this, table.world());
    self = new Communicator(this, table.self());
    parent = Optional.empty();
  }

  /** Joins the job of a PMIx server, and connects to the parent job if there is one. */
  private Session(Pmix pmix) throws IOException {
    this.pmix = pmix;
    host = pmix.get(Keys.HOST_NAME);
    int size = pmix.get(Keys.JOB_SIZE);
    endpoint =
        new Endpoint(
            pmix.self(), isOversubscribed(pmix), Selector.open(), System::nanoTime, this::connect);
    table = newTable(size);
    world = new Communicator(this, table.world());
    self = new Communicator(this, table.self());
    Optional<Proc> spawner = InterCommunicatorFactory.waitingParent(pmix);
    boolean multiHost = pmix.get(Keys.LOCAL_SIZE) < size || spawner.isPresent();
    connections = new ConnectionManager(pmix, multiHost, endpoint.links::submit);
    // Some PMIx servers fail a get of a value that is not yet committed, instead of waiting.
    pmix.fence();
    parent =
        spawner.isEmpty() ? Optional.empty() : Optional.of(world.connectToParent(spawner.get()));
  }

  static synchronized Session get() {
    if (current == null) {
      if (CallTracer.ON) {
        CallTracer.get().enterLifecycle(true);
      }
      try {
        current = isLaunched() ? new Session(Pmix.connect()) : singleton();
      } catch (IOException | PmixException e) {
        throw launcherFailure("join the job", e);
      } finally {
        if (CallTracer.ON) {
          CallTracer.get().leaveLifecycle(true);
        }
      }
      current.startProgressAndHandler();
    }
    if (current.endpoint.progress.isClosed()) {
      throw new IllegalStateException("the world is closed, and cannot be opened again");
    }
    return current;
  }

  Optional<Pmix> launcher() {
    return Optional.ofNullable(pmix);
  }

  Pmix pmix() {
    if (pmix == null) {
      throw new CommException(Reason.LAUNCHER, "no launcher started this process", null);
    }
    return pmix;
  }

  Peer peer(Member member) {
    return endpoint.peer(new Proc(jobOf(member.world()), member.rank()));
  }

  String jobOf(long worldId) {
    return requireNonNull(jobs.get(worldId));
  }

  /** Records a job's name, and returns whether it is new. */
  boolean addJob(String job) {
    return jobs.put(GlobalId.ofWorld(job), job) == null;
  }

  /** Lets other hosts reach this process. */
  void listenOnAllInterfaces() {
    try {
      requireNonNull(connections).listenOnAllInterfaces();
    } catch (IOException | PmixException e) {
      throw launcherFailure("listen for other hosts", e);
    }
  }

  /**
   * Leaves the job. It has no barrier: an exception that leaves the world's try-with-resources
   * block would otherwise wait here, and never be reported.
   */
  void close() {
    // A pending interrupt, as after a cancelled call, would make each PMIx call fail.
    boolean interrupted = false;
    try (Pmix _ = pmix) {
      endpoint.drain();
      interrupted = Thread.interrupted();
      try {
        if (connections != null) {
          connections.close();
        }
      } finally {
        endpoint.close();
        interrupted |= Thread.interrupted();
      }
    } catch (PmixException e) {
      throw launcherFailure("leave the job", e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /**
   * Ends the job. This process exits on a thread of its own, as the caller may be a shutdown hook.
   */
  @SuppressWarnings("SystemOut")
  void abort(int code, String message) {
    try {
      if (pmix == null) {
        System.err.println(message);
      } else if (!endpoint.progress.isClosed()) {
        pmix.abort(code, message);
      }
    } catch (PmixException expected) {
      // The launcher, if it is still there, learns of the abort from the exit status.
    }
    Thread.ofPlatform().daemon(false).start(() -> System.exit(code));
  }

  /** A world of one rank. */
  private static Session singleton() throws IOException {
    Consumer<Proc> noPeers =
        peer -> {
          throw new IllegalStateException("a singleton cannot connect to " + peer);
        };
    return new Session(
        new Endpoint(new Proc("alone", 0), false, Selector.open(), System::nanoTime, noPeers), 1);
  }

  private CommTable newTable(int size) {
    Proc name = endpoint.self().name;
    addJob(name.job());
    return new CommTable(name.job(), size, name.rank());
  }

  private void connect(Proc peer) {
    requireNonNull(connections).connect(peer);
  }

  /** Starts the background progress thread, and makes an uncaught exception abort the job. */
  private void startProgressAndHandler() {
    Thread.ofPlatform().daemon().name("convene-progress").start(endpoint.progress::runInBackground);
    if (pmix == null) {
      return;
    }
    Thread.UncaughtExceptionHandler earlier = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          try {
            report(earlier, thread, failure);
          } finally {
            abort(1, "uncaught " + failure);
          }
        });
  }

  @SuppressWarnings("SystemOut")
  private static void report(
      Thread.@Nullable UncaughtExceptionHandler earlier, Thread thread, Throwable failure) {
    if (earlier == null) {
      System.err.print("Exception in thread \"" + thread.getName() + "\" ");
      failure.printStackTrace();
    } else {
      earlier.uncaughtException(thread, failure);
    }
  }

  /**
   * Whether a PMIx server started this process. Throws under a launcher without PMIx, where each
   * rank would otherwise run as a world of one.
   */
  private static boolean isLaunched() {
    if (System.getenv("PMIX_NAMESPACE") != null) {
      return true;
    }
    for (String variable : List.of("PMI_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_NUM_TASKS")) {
      String size = System.getenv(variable);
      if (size != null && !size.equals("1")) {
        throw new CommException(
            Reason.LAUNCHER,
            "this launcher offers no PMIx (%s is %s); use convene, srun --mpi=pmix or prterun"
                .formatted(variable, size),
            null);
      }
    }
    return false;
  }

  /**
   * Whether the host has more ranks than cores. A bound rank sees only its own processors, so the
   * launcher's answer is used if there is one.
   */
  private static boolean isOversubscribed(Pmix pmix) {
    if (pmix.get(Keys.LOCAL_SIZE) <= Runtime.getRuntime().availableProcessors()) {
      return false;
    }
    try {
      return pmix.get(pmix.self(), PMIX_NODE_OVERSUBSCRIBED).asBoolean();
    } catch (PmixException absent) {
      // Convene leaves the key out in place of false. Another launcher may never set it.
      return !pmix.self().job().equals(System.getenv("CONVENE_JOB"));
    }
  }

  private static CommException launcherFailure(String what, Exception cause) {
    return new CommException(Reason.LAUNCHER, "cannot " + what + ": " + cause.getMessage(), cause);
  }
}
