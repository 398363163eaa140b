package dev.convene.runtime.core.stage;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.StagePart;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.Staging;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One host's copy of a job's staged files. It writes and checks them, and makes the job's programs
 * use them. Only the job's file calls use it, and they run one at a time. The event loop may ask
 * what {@link #localApp} has chosen.
 */
public final class StageFolder {
  /**
   * The folder has this name on every host, so a path in any copy is known as such. It must be one
   * that no user would give a folder.
   */
  private static final String NAME = "/5e1f0c-convene-stage";

  private final FileTree files;
  private final Staging staging;
  private final boolean spawned;
  private final Map<Integer, String> programs = new HashMap<>();
  private final Map<Integer, String> directories = new HashMap<>();
  private final CRC32C hash = new CRC32C();
  private Storage.@Nullable TempDir tempDir;
  private @Nullable OpenFile open;
  private boolean broken;

  private record OpenFile(StagePart.File file, FileTree.Writer writer) {}

  StageFolder(FileTree files, Staging staging, boolean spawned) {
    this.files = files;
    this.staging = staging;
    this.spawned = spawned;
  }

  /** The program as it runs on this host: from the copy, and with the variable that names it. */
  public App localApp(App app, int index) throws JobException {
    List<String> command = new ArrayList<>(app.command());
    if (spawned) {
      // A rank often spawns its own argv[0], in its own working directory.
      command.replaceAll(this::inOwnCopy);
    }
    String staged = programs.get(index);
    if (staged != null) {
      command.set(0, path() + "/" + staged);
      requireRunnable(command.getFirst());
    }
    String directory = chooseDirectory(app);
    directories.put(index, directory);
    Environment variables = app.environment().with(Staging.VARIABLE, path());
    return new App(
        command,
        app.ranks(),
        directory.equals(app.directory()) ? variables : variables.with("PWD", directory),
        directory,
        app.searchPath(),
        app.hosts(),
        app.set());
  }

  /** What to tell the user if ranks start in the copy only because this host lacks a directory. */
  public Optional<String> warning(String host) {
    return spawned || staging.startsInFolder() || !directories.containsValue(path())
        ? Optional.empty()
        : Optional.of(
            "%s has no directory %s, so its ranks start in %s, which is removed with all that they write there"
                .formatted(host, RawText.quoted(staging.directory()), Staging.VARIABLE));
  }

  /** The working directory that {@link #localApp} has chosen for a program. */
  public String directoryOf(int index) {
    return requireNonNull(directories.get(index));
  }

  /** It is harmless to call this twice. No piece is written afterwards. */
  public void remove() {
    broken = true;
    if (open != null) {
      open.writer.abandon();
      open = null;
    }
    if (tempDir != null) {
      tempDir.remove();
      tempDir = null;
    }
  }

  /** Returns false if the piece was dropped, because an earlier one has failed. */
  boolean write(List<StagePart> parts) throws JobException {
    if (broken) {
      return false;
    }
    broken = true;
    if (tempDir == null) {
      tempDir = files.createTempDir(staging.parent());
      files.makeFolder(path(), 0700);
    }
    for (StagePart part : parts) {
      write(part);
    }
    broken = false;
    return true;
  }

  static boolean isInACopy(String path) {
    return path.startsWith("/") && (path + "/").contains(NAME + "/");
  }

  private String inOwnCopy(String path) {
    return isInACopy(path)
        ? path() + path.substring((path + "/").lastIndexOf(NAME + "/") + NAME.length())
        : path;
  }

  private String path() {
    return requireNonNull(tempDir).path() + NAME;
  }

  private String chooseDirectory(App app) {
    String asked = app.directory();
    if (spawned && isInACopy(asked)) {
      return inOwnCopy(asked);
    }
    return asked.equals(staging.directory()) && (staging.startsInFolder() || !isFolder(asked))
        ? path()
        : asked;
  }

  private boolean isFolder(String path) {
    try {
      return files.status(path, true).kind() == FileTree.Kind.FOLDER;
    } catch (JobException unreachable) {
      return false;
    }
  }

  private void requireRunnable(String program) throws JobException {
    if (!program.endsWith(".jar") && !program.endsWith(".java") && files.isNoExec(program)) {
      throw new JobException(
          Failure.CANNOT_EXECUTE,
          "cannot run "
              + RawText.quoted(program)
              + ": its file system is mounted noexec; --stage-dir names another place");
    }
  }

  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  private void write(StagePart part) throws JobException {
    if (part instanceof StagePart.Bytes(byte[] bytes)) {
      hash.update(bytes);
      requireNonNull(open).writer.write(bytes);
    } else if (part instanceof StagePart.File file) {
      open = new OpenFile(file, files.create(path() + "/" + file.name()));
    } else if (part instanceof StagePart.End end) {
      finish(hash.getValue() == end.hash());
    } else if (part instanceof StagePart.Folder folder) {
      // Its owner must be able to fill it, and to remove it.
      files.makeFolder(path() + "/" + folder.name(), folder.mode() | 0700);
    } else if (part instanceof StagePart.SymbolicLink link) {
      files.makeLink(path() + "/" + link.name(), link.target());
    } else {
      StagePart.Program program = (StagePart.Program) part;
      programs.put(program.app(), program.name());
    }
  }

  private void finish(boolean intact) throws JobException {
    OpenFile done = requireNonNull(open);
    if (!intact) {
      throw new JobException(
          "the copy of " + RawText.quoted(done.file.name()) + " has the wrong hash");
    }
    hash.reset();
    open = null;
    done.writer.finish(done.file.mode(), done.file.modified());
  }
}
