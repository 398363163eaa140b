package dev.convene.runtime.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.convene.runtime.core.platform.Processes;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The main class of a rank that runs a {@code .java} file. It stands in for the JDK's source-file
 * mode, in which every rank would compile.
 *
 * <ol>
 *   <li>A host's ranks take a lock in the job's directory, one after the other.
 *   <li>The first compiles, and leaves its {@link Compilation} there. The others read that. If the
 *       first dies, the next compiles.
 *   <li>A rank whose program cannot start leaves the reason in a file, and exits with 1. The Node
 *       gives that as the explanation of the job's failure, so it is shown once.
 * </ol>
 *
 * <p>Each attempt at a job has a new directory, so no later run finds these classes.
 */
public final class SourceMain {
  private static final List<String> COMPILER_MODULES = List.of("jdk.compiler", "java.management");

  private final String shared;
  private final String rank = String.valueOf(System.getenv("CONVENE_RANK"));

  private SourceMain(String shared) {
    this.shared = shared;
  }

  /**
   * Takes {@link Processes.JvmSpec#compiled}, the rank that shows warnings, the source file, and
   * then the program's arguments.
   */
  public static void main(String[] arguments) throws Throwable {
    SourceMain launcher = new SourceMain(arguments[0]);
    MainMethod main;
    try {
      main = launcher.load(new File(arguments[2]), arguments[1]);
    } catch (Refusal e) {
      launcher.exitWith(String.valueOf(e.getMessage()));
      return;
    } catch (IOException e) {
      launcher.exitWith("cannot compile " + arguments[2] + ": " + e);
      return;
    }
    main.call(Arrays.copyOfRange(arguments, 3, arguments.length));
  }

  @SuppressWarnings("SystemOut")
  private MainMethod load(File file, String warningRank)
      throws IOException, Refusal, ClassNotFoundException {
    Compilation compiled = compileOnce(file);
    if (!compiled.passed()) {
      throw new Refusal(compiled.messages() + "error: compilation failed");
    } else if (rank.equals(warningRank) && !compiled.messages().isEmpty()) {
      System.err.print(compiled.messages());
    }
    System.setProperty("jdk.launcher.sourcefile", file.getAbsolutePath());
    ClassLoader loader = new SourceLoader(file, compiled);
    Thread.currentThread().setContextClassLoader(loader);
    for (String name : compiled.topLevel()) {
      // As in the JDK, it is the first class, or else the one that is named like the file.
      if (name.equals(compiled.topLevel().getFirst())
          || ("." + name + ".java").endsWith("." + file.getName())) {
        Optional<MainMethod> main = MainMethod.of(Class.forName(name, false, loader));
        if (main.isPresent() && !main.get().isCallable()) {
          throw new Refusal(
              "error: %s needs a static main method, or a constructor with no parameters that is not private"
                  .formatted(name));
        } else if (main.isPresent()) {
          return main.get();
        }
      }
    }
    throw new Refusal(
        "error: %s has no main method in its first class, or in a class of its own name"
            .formatted(file));
  }

  private Compilation compileOnce(File file) throws IOException, Refusal {
    Path result = Path.of(shared);
    try (FileChannel channel = FileChannel.open(Path.of(shared + ".lock"), CREATE, WRITE);
        FileLock _ = channel.lock()) {
      if (!Files.exists(result)) {
        for (String module : COMPILER_MODULES) {
          if (ModuleLayer.boot().findModule(module).isEmpty()) {
            throw new Refusal("error: a .java file needs a JDK with the module " + module);
          }
        }
        replace(result, SourceCompiler.compile(file.toPath()).toBytes());
      }
    }
    return Compilation.of(Files.readAllBytes(result));
  }

  @SuppressWarnings("SystemOut")
  private void exitWith(String reason) {
    try {
      replace(Path.of(shared + Processes.JvmSpec.ERRORS), reason.getBytes(UTF_8));
    } catch (IOException fullOrGone) {
      System.err.println(reason);
    }
    System.exit(1);
  }

  /** A reader sees all of the bytes or no file, even if this rank is killed. */
  private void replace(Path file, byte[] bytes) throws IOException {
    Files.move(Files.write(Path.of(shared + "." + rank), bytes), file, ATOMIC_MOVE);
  }

  /** Why the program cannot start. */
  private static final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    Refusal(String message) {
      super(message);
    }
  }
}
