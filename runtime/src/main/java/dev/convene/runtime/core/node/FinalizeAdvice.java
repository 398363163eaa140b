package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.ProgramKind;

/** Tells the user how a rank that has exited without finalizing should have ended. */
final class FinalizeAdvice {
  private FinalizeAdvice() {}

  /** Queues a look at the rank's program. The advice is sent before any later file call ends. */
  static void give(int rank, RankLauncher launcher, JobReports reports) {
    launcher
        .fileCalls()
        .run(
            "to explain a failure",
            launcher.programOf(rank)::kind,
            kind -> reports.notice(NoticeLevel.ADVICE, text(kind)),
            _ -> reports.notice(NoticeLevel.ADVICE, text(ProgramKind.OTHER)));
  }

  private static String text(ProgramKind kind) {
    return switch (kind) {
      case C ->
          "a rank must call MPI_Finalize before it calls exit or returns from main; on an error, call MPI_Abort";
      case FORTRAN ->
          "a Fortran rank must call MPI_Finalize before STOP or END PROGRAM; on an error, call MPI_Abort";
      case PYTHON ->
          "a Python rank must call MPI.Finalize() if it leaves by os._exit, or if mpi4py did not initialize MPI or was told not to finalize it";
      case JVM ->
          "a Java rank must close its world or its PMIx client before it exits; System.exit skips the close of a try block";
      case OTHER -> "a rank that has initialized MPI or PMIx must finalize it before it exits";
    };
  }
}
