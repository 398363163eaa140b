package dev.convene.runtime.job;

import dev.convene.runtime.text.Times;
import java.time.Duration;

/** Why a job did not succeed. A job keeps only its first, since the rest follow from it. */
public sealed interface Failure {
  /** The status for whatever Convene itself could not do or could not accept. */
  int CANNOT = 125;

  int CANNOT_EXECUTE = 126;
  int NOT_FOUND = 127;

  /** The job's exit status, which is never 0. */
  int status();

  /** What happened, to which rank on which host, and where it helps, what to do. */
  String message();

  /** Whether the other ranks go on after this failure, in a job with {@code --keep-going}. */
  default boolean isSurvivable() {
    return this instanceof Exited || this instanceof Unfinalized;
  }

  /** A failure that one rank caused. */
  sealed interface OfRank extends Failure {
    int rank();

    String host();
  }

  /** A rank ended with a code other than 0, or by a signal. {@link JobResult} may say why. */
  record Exited(int rank, String host, Exit exit) implements OfRank {
    @Override
    public int status() {
      return exit.status();
    }

    @Override
    public String message() {
      return who(rank, host) + " " + exit;
    }
  }

  /** A rank called {@code MPI_Abort}, {@code PMIx_Abort} or PMI's abort. */
  record Aborted(int rank, String host, int code, String reason) implements OfRank {
    @Override
    public int status() {
      return (code & 0xff) == 0 ? 1 : code & 0xff;
    }

    @Override
    public String message() {
      return who(rank, host)
          + " aborted the job with code "
          + code
          + (reason.isEmpty() ? "" : ": " + reason);
    }
  }

  /** A rank initialized MPI or PMIx and exited with 0, but never finalized. */
  record Unfinalized(int rank, String host) implements OfRank {
    @Override
    public int status() {
      return CANNOT;
    }

    @Override
    public String message() {
      return who(rank, host) + " exited with code 0 without finalizing";
    }
  }

  /** A rank ended, and others wait for it in a fence. */
  record Deserted(int rank, String host, boolean joined, RankSet waiting) implements OfRank {
    @Override
    public int status() {
      return CANNOT;
    }

    @Override
    public String message() {
      return who(rank, host)
          + (joined ? " ended" : " ended without calling MPI_Init")
          + ", but "
          + waiting.subject("waits", "wait")
          + " for it";
    }
  }

  /** The job's time ran out. */
  record TimedOut(Duration limit) implements Failure {
    @Override
    public int status() {
      return 124;
    }

    @Override
    public String message() {
      return "the job ran out of time after " + Times.format(limit);
    }
  }

  /** The job was told to end. SIGPIPE stands for a reader of its output that went away. */
  record Cancelled(Signal signal) implements Failure {
    @Override
    public int status() {
      return 128 + signal.number();
    }

    @Override
    public String message() {
      return "the job was ended by " + signal;
    }
  }

  /** The failure of a job that a rank had spawned. */
  record OfSpawned(int job, Failure cause) implements Failure {
    @Override
    public int status() {
      return cause.status();
    }

    @Override
    public String message() {
      return "in spawned job " + job + ": " + cause.message();
    }
  }

  /** A host did not start, or is gone. */
  record HostLost(String message) implements Failure {
    @Override
    public int status() {
      return CANNOT;
    }
  }

  /** Convene could not start the job, or could not go on with it. */
  record Unable(int status, String message) implements Failure {
    public Unable(String message) {
      this(CANNOT, message);
    }
  }

  private static String who(int rank, String host) {
    return "rank " + rank + " on " + host;
  }
}
