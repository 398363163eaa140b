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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** This process's part in its job, from joining to leaving. A process can do that only once. */
final class Session {
  private static @Nullable Session current;

  final Endpoint endpoint;
  final CommTable table;
  final String host;
  final Communicator world;
  final Communicator self;
  final Optional<InterCommunicator> parent;

  /** The names of the jobs that this process has met, by the ids of their worlds. */
  private final Map<Long, String> jobs = new HashMap<>();

  // Both are null in a process that no launcher started.
  private final @Nullable Pmix pmix;
  private final @Nullable ConnectionManager connections;

  private Session(@Nullable Pmix pmix) throws IOException {
    this.pmix = pmix;
    Proc name = pmix == null ? new Proc("alone", 0) : pmix.self();
    host = pmix == null ? "localhost" : pmix.get(Keys.HOST_NAME);
    int size = pmix == null ? 1 : pmix.get(Keys.JOB_SIZE);
    addJob(name.job());
    endpoint = new Endpoint(name, pmix != null && isOversubscribed(pmix), this::connect);
    table = new CommTable(name.job(), size, name.rank());
    world = new Communicator(this, table.world());
    self = new Communicator(this, table.self());
    Optional<Proc> spawner =
        pmix == null ? Optional.empty() : InterCommunicatorFactory.waitingParent(pmix);
    if (pmix == null) {
      connections = null;
    } else {
      boolean multiHost = pmix.get(Keys.LOCAL_SIZE) < size || spawner.isPresent();
      connections = new ConnectionManager(pmix, multiHost, endpoint.links::submit);
      // Some servers do not wait for a value that has yet to be committed.
      pmix.fence();
    }
    parent = spawner.map(new InterCommunicatorFactory(this, world)::connectToParent);
  }

  static synchronized Session get() {
    if (current == null) {
      if (CallTracer.ON) {
        CallTracer.get().enterLifecycle(true);
      }
      try {
        current = new Session(isLaunched() ? Pmix.connect() : null);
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

  /** Notes a job, and says whether it is new. */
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
   * Waits for no other rank to close. An exception on its way out of a try-with-resources would
   * otherwise never be seen.
   */
  void close() {
    // A pending interrupt, as after a cancelled call, would cut short each call to PMIx.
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
      // The exit status tells the launcher, if there still is one.
    }
    Thread.ofPlatform().daemon(false).start(() -> System.exit(code));
  }

  private void connect(Proc peer) {
    requireNonNull(connections).connect(peer);
  }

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

  /** Under a launcher that has no PMIx, each rank must not quietly become a world of one. */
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
   * A rank that is bound sees few processors, so the launcher's word is better, if it gives one.
   */
  private static boolean isOversubscribed(Pmix pmix) {
    if (pmix.get(Keys.LOCAL_SIZE) <= Runtime.getRuntime().availableProcessors()) {
      return false;
    }
    try {
      return pmix.get(pmix.self(), PMIX_NODE_OVERSUBSCRIBED).asBoolean();
    } catch (PmixException unknown) {
      return true;
    }
  }

  private static CommException launcherFailure(String what, Exception cause) {
    return new CommException(Reason.LAUNCHER, "cannot " + what + ": " + cause.getMessage(), cause);
  }
}
