package dev.convene.runtime.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.ProgramKind;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A program's file, found as a shell would find it. */
record Executable(String path, String name) {
  private static final int X_OK = Libc.constant("X_OK");
  private static final int F_OK = Libc.constant("F_OK");

  /** The names that a program imports are near the start of its file. */
  private static final int SYMBOL_BYTES = 1 << 20;

  /**
   * Looks on the search path, on PATH and then, as {@code mpirun} does, in the ranks' directory.
   */
  static Executable find(String name, Processes.ProgramSpec programSpec) throws JobException {
    String directory = programSpec.directory();
    boolean search = name.indexOf('/') < 0;
    List<String> folders = new ArrayList<>();
    if (search) {
      folders.addAll(programSpec.searchPath());
      folders.addAll(
          List.of(
              programSpec
                  .environment()
                  .getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin")
                  .split(":", -1)));
    }
    folders.add("");
    String problem = null;
    for (String folder : folders) {
      String relative = folder.isEmpty() ? name : folder + "/" + name;
      String path = relative.startsWith("/") ? relative : directory + "/" + relative;
      Optional<FileStatus> file = name.isEmpty() ? Optional.empty() : FileStatus.of(path);
      if (file.isPresent() && file.get().isDirectory()) {
        problem = search ? problem : "it is a directory";
      } else if (file.isPresent() && Libc.access(WorkerThreads.path(path), X_OK) == 0) {
        return new Executable(path, name);
      } else if (file.isPresent()) {
        problem = (search ? RawText.printable(path) : "it") + " is not executable (chmod +x)";
      } else if (!search && Libc.access(WorkerThreads.path(path), F_OK) == -Errno.EACCES) {
        problem = "permission denied";
      }
    }
    throw problem != null
        ? refusal(name, Failure.CANNOT_EXECUTE, problem)
        : refusal(
            name,
            Failure.NOT_FOUND,
            name.matches("(?s)[A-Za-z_]\\w*=.*")
                ? "no such program; to set a variable, use -x before it"
                : search ? "not found on PATH or in the working directory" : "no such file");
  }

  /** Whether it looks like a script, which a shell can run even without a {@code #!} line. */
  boolean isText() {
    return !firstLine().isEmpty() && firstLine().indexOf(0) < 0;
  }

  ProgramKind kind() {
    String file = path.substring(path.lastIndexOf('/') + 1);
    if (file.equals("java")) {
      return ProgramKind.JVM;
    } else if (file.startsWith("python")
        || (namesInterpreter() && firstLine().contains("python"))) {
      return ProgramKind.PYTHON;
    }
    String start =
        new String(Descriptors.readFile(path, SYMBOL_BYTES).orElse(new byte[0]), ISO_8859_1);
    // A main program of GNU's, Intel's or LLVM's Fortran calls one of these.
    if (Stream.of("_gfortran_set_args\0", "for_set_reentrancy\0", "_FortranAProgramStart\0")
        .anyMatch(start::contains)) {
      return ProgramKind.FORTRAN;
    }
    return start.contains("MPI_Init\0") || start.contains("MPI_Init_thread\0")
        ? ProgramKind.C
        : ProgramKind.OTHER;
  }

  private boolean namesInterpreter() {
    return firstLine().startsWith("#!");
  }

  /** Linux ends the interpreter's path at a space or a tab, so a carriage return is part of it. */
  void requireInterpreter() throws JobException {
    if (namesInterpreter()) {
      String interpreter = firstLine().substring(2).stripLeading().split("[ \t]", 2)[0];
      if (interpreter.startsWith("/") && FileStatus.of(interpreter).isEmpty()) {
        throw explain(Errno.ENOENT);
      }
    }
  }

  /** Turns the errno of a failed exec into an error for the user. */
  JobException explain(int errno) {
    if (errno == Errno.ENOENT) {
      return refusal(
          name,
          Failure.CANNOT_EXECUTE,
          namesInterpreter()
              ? "its interpreter '"
                  + RawText.printable(firstLine().substring(2)).strip()
                  + "' was not found"
                  + (firstLine().endsWith("\r") ? "; the script has Windows line ends" : "")
              : "it, or the loader that it was linked for, is missing");
    } else if (errno == Errno.ENOEXEC) {
      return refusal(name, Failure.CANNOT_EXECUTE, "it is not a program for this machine");
    } else if (errno == Errno.EAGAIN) {
      return refusal(name, Failure.CANNOT, "the limit on processes is reached (ulimit -u)");
    }
    boolean shortage = errno == Errno.ENOMEM || errno == Errno.EMFILE || errno == Errno.ENFILE;
    return refusal(name, shortage ? Failure.CANNOT : Failure.CANNOT_EXECUTE, Errno.describe(errno));
  }

  private String firstLine() {
    String start = RawText.decode(Descriptors.readFile(path, 0).orElse(new byte[0]));
    int end = start.indexOf('\n', 1);
    return end < 0 ? start : start.substring(0, end);
  }

  private static JobException refusal(String name, int status, String reason) {
    return new JobException(status, "cannot run '" + RawText.printable(name) + "': " + reason);
  }
}
