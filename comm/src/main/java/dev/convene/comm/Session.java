package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Switchboard;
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

  final Engine engine;
  final CommTable table;
  final String host;
  final Communicator world;
  final Communicator self;
  final Optional<InterCommunicator> parent;

  /** The names of the jobs that this process has met, by the ids of their worlds. */
  private final Map<Long, String> jobs = new HashMap<>();

  // Both are null in a process that no launcher started.
  private final @Nullable Pmix pmix;
  private final @Nullable Switchboard switchboard;

  private Session(@Nullable Pmix pmix) throws IOException {
    this.pmix = pmix;
    Proc name = pmix == null ? new Proc("alone", 0) : pmix.self();
    host = pmix == null ? "localhost" : pmix.get(Keys.HOST_NAME);
    int size = pmix == null ? 1 : pmix.get(Keys.JOB_SIZE);
    meet(name.job());
    engine = new Engine(name, pmix != null && isCrowded(pmix), this::dial);
    table = new CommTable(name.job(), size, name.rank());
    world = new Communicator(this, table.world());
    self = new Communicator(this, table.self());
    Optional<Proc> spawner = pmix == null ? Optional.empty() : Bridge.waitingParent(pmix);
    if (pmix == null) {
      switchboard = null;
    } else {
      boolean wide = pmix.get(Keys.LOCAL_SIZE) < size || spawner.isPresent();
      switchboard = new Switchboard(pmix, wide, engine.wires::arrive);
      // Some servers do not wait for a value that has yet to be committed.
      pmix.fence();
    }
    parent = spawner.map(new Bridge(this, world)::toParent);
  }

  static synchronized Session get() {
    if (current == null) {
      if (Recorder.ON) {
        Recorder.get().enterLifecycle(true);
      }
      try {
        current = new Session(isLaunched() ? Pmix.connect() : null);
      } catch (IOException | PmixException e) {
        throw failure("join the job", e);
      } finally {
        if (Recorder.ON) {
          Recorder.get().leaveLifecycle(true);
        }
      }
      current.watch();
    }
    if (current.engine.progress.isClosed()) {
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
    return engine.peer(new Proc(jobOf(member.world()), member.rank()));
  }

  String jobOf(long worldId) {
    return requireNonNull(jobs.get(worldId));
  }

  /** Notes a job, and says whether it is new. */
  boolean meet(String job) {
    return jobs.put(GlobalId.ofWorld(job), job) == null;
  }

  /** Lets other hosts reach this process. */
  void widen() {
    try {
      requireNonNull(switchboard).widen();
    } catch (IOException | PmixException e) {
      throw failure("listen for other hosts", e);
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
      engine.drain();
      interrupted = Thread.interrupted();
      try {
        if (switchboard != null) {
          switchboard.close();
        }
      } finally {
        engine.close();
        interrupted |= Thread.interrupted();
      }
    } catch (PmixException e) {
      throw failure("leave the job", e);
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
      } else if (!engine.progress.isClosed()) {
        pmix.abort(code, message);
      }
    } catch (PmixException expected) {
      // The exit status tells the launcher, if there still is one.
    }
    Thread.ofPlatform().daemon(false).start(() -> System.exit(code));
  }

  private void dial(Proc peer) {
    requireNonNull(switchboard).dial(peer);
  }

  private void watch() {
    Thread.ofPlatform().daemon().name("convene-progress").start(engine.progress::tend);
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
  private static boolean isCrowded(Pmix pmix) {
    if (pmix.get(Keys.LOCAL_SIZE) <= Runtime.getRuntime().availableProcessors()) {
      return false;
    }
    try {
      return pmix.get(pmix.self(), "pmix.ndosub").asBoolean();
    } catch (PmixException unknown) {
      return true;
    }
  }

  private static CommException failure(String what, Exception cause) {
    return new CommException(Reason.LAUNCHER, "cannot " + what + ": " + cause.getMessage(), cause);
  }
}
