package dev.convene.cli.standin;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Dialect;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.JobException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** {@code convene install-mpirun}: makes the {@link StandIn}s of one dialect in a directory. */
public final class InstallCommand {
  private InstallCommand() {}

  /** Returns what it has done, as text. */
  public static String run(CommandLine line) throws JobException {
    String name = line.operand();
    if (name.isEmpty()) {
      throw new JobException("install-mpirun needs the name of a directory, not ''");
    }
    Setting given = line.all().last(Option.DIALECT).orElse(null);
    Dialect dialect;
    String source;
    if (given == null) {
      PathLauncher launcher = PathLauncher.find(line.caller()).orElseThrow(PathLauncher::missing);
      dialect = launcher.dialect(line.caller());
      source = RawText.printable(launcher.path());
    } else if (line.dialect().isExact()) {
      dialect = line.dialect();
      source = given.flag();
    } else {
      throw given.needs("openmpi4, openmpi5, mpich or intel");
    }
    try {
      Path directory = Path.of(line.caller().resolve(name));
      install(directory, dialect);
      Optional<PathLauncher> first = PathLauncher.find(line.caller());
      boolean onPath =
          first.isPresent() && Files.isSameFile(Path.of(first.get().path()).getParent(), directory);
      return "dialect %s, from %s\nmade %s in %s\n%s"
          .formatted(
              dialect,
              source,
              String.join(", ", StandIn.names(dialect)),
              RawText.printable(name),
              onPath ? "" : "put that directory first on PATH\n");
    } catch (AccessDeniedException e) {
      throw cannot(name, "permission denied");
    } catch (FileAlreadyExistsException e) {
      throw cannot(name, RawText.quoted(String.valueOf(e.getFile())) + " is in the way");
    } catch (IOException | InvalidPathException e) {
      throw cannot(name, RawText.printable(String.valueOf(e.getMessage())));
    }
  }

  private static void install(Path directory, Dialect dialect) throws IOException, JobException {
    List<String> names = StandIn.names(dialect);
    List<String> foreign = new ArrayList<>();
    for (String name : names) {
      Path file = directory.resolve(name);
      if (Files.exists(file, NOFOLLOW_LINKS) && !isStandIn(file)) {
        foreign.add(name);
      }
    }
    if (!foreign.isEmpty()) {
      throw cannot(
          directory.toString(),
          "it has "
              + String.join(", ", foreign)
              + ", which this command did not make; nothing was changed");
    }
    Files.createDirectories(directory);
    Path target = Path.of(StandIn.entryPoint(dialect));
    for (String name : names) {
      link(directory.resolve(name), target);
    }
    // An alias that is left from another dialect would disagree with mpirun.
    for (Dialect other : Dialect.values()) {
      for (String name : StandIn.names(other)) {
        if (!names.contains(name) && isStandIn(directory.resolve(name))) {
          Files.delete(directory.resolve(name));
        }
      }
    }
  }

  /** A stand-in is replaced in one step, since running scripts may be using it. */
  private static void link(Path file, Path target) throws IOException {
    if (isStandIn(file)) {
      Path fresh = file.resolveSibling(".convene-" + ProcessHandle.current().pid());
      Files.move(Files.createSymbolicLink(fresh, target), file, ATOMIC_MOVE);
    } else {
      Files.createSymbolicLink(file, target);
    }
  }

  /** Also true if the installation that it leads to has been moved or removed. */
  private static boolean isStandIn(Path file) throws IOException {
    return Files.isSymbolicLink(file)
        && StandIn.dialectOf(Files.readSymbolicLink(file).toString()).isPresent();
  }

  private static JobException cannot(String directory, String why) {
    return new JobException("cannot install in " + RawText.quoted(directory) + ": " + why);
  }
}
