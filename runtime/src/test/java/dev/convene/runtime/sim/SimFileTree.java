package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.HeadRequest.EnvironmentEdit.Kind;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.Staging;
import java.io.Reader;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Staging's view of a simulated host's files. A folder exists if a file is in it, and there are no
 * links or modes. A host with a file {@code HOST:free} takes no file of more than so many bytes.
 */
final class SimFileTree implements FileTree {
  private final SimHost host;
  private final String prefix;
  private final Map<String, String> files;

  SimFileTree(SimHost host, String name, Map<String, String> files) {
    this.host = host;
    this.files = files;
    prefix = name + ":";
  }

  @Override
  public Status status(String path, boolean followLink) throws JobException {
    host.touch(path);
    String text = files.get(prefix + path);
    if (text != null) {
      return new Status(Kind.FILE, 0755, text.length(), text.hashCode(), 0, path.hashCode());
    } else if (list(path).isEmpty()) {
      throw new JobException("cannot read '" + path + "'");
    }
    return new Status(Kind.FOLDER, 0755, 0, 0, 0, path.hashCode());
  }

  @Override
  public List<String> list(String folder) {
    return host.list(folder).stream().map(name -> name.split("/", 2)[0]).distinct().toList();
  }

  @Override
  public String readLink(String path) {
    throw new AssertionError("a simulated host has no links");
  }

  @Override
  public String find(Staging.Program program) throws JobException {
    String name = program.name();
    String path = name.startsWith("/") ? name : program.directory() + "/" + name;
    if (!files.containsKey(prefix + path)) {
      throw new JobException(Failure.NOT_FOUND, "no such program");
    }
    return path;
  }

  @Override
  public boolean isNoExec(String path) {
    return false;
  }

  @Override
  public Reader open(String path) {
    host.openFiles++;
    return new Reader() {
      private int offset;

      @Override
      public byte[] read(int length) {
        byte[] bytes = host.read(path, offset, length);
        offset += bytes.length;
        return bytes;
      }

      @Override
      public Status status() throws JobException {
        return SimFileTree.this.status(path, true);
      }

      @Override
      public void close() {
        host.openFiles--;
      }
    };
  }

  /** The first of a host is {@code /stage1}. */
  @Override
  public Storage.TempDir createTempDir(Optional<String> parent) {
    Storage.TempDir counted = host.createTempDir();
    String path = "/stage" + files.merge(prefix + "stages", "1", (old, _) -> old + "1");
    return new Storage.TempDir() {
      @Override
      public String path() {
        return path;
      }

      @Override
      public Optional<String> subdirectory(String name) {
        return counted.subdirectory(name);
      }

      @Override
      public void register(Storage.Cleanup cleanup) {
        counted.register(cleanup);
      }

      @Override
      public void remove() {
        counted.remove();
        files.keySet().removeIf(file -> file.startsWith(prefix + path + "/"));
      }
    };
  }

  @Override
  public void makeFolder(String path, int mode) {
    host.touch(path);
  }

  @Override
  public void makeLink(String path, String target) {
    throw new AssertionError("a simulated host has no links");
  }

  @Override
  public Writer create(String path) {
    host.openFiles++;
    StringBuilder text = new StringBuilder();
    int free = Integer.parseInt(files.getOrDefault(prefix + "free", "2000000000"));
    return new Writer() {
      @Override
      public void write(byte[] bytes) throws JobException {
        host.touch(path);
        if (text.append(new String(bytes, UTF_8)).length() > free) {
          throw new JobException("no space left");
        }
      }

      @Override
      public void finish(int mode, long modified) {
        files.put(prefix + path, text.toString());
        host.openFiles--;
      }

      @Override
      public void abandon() {
        host.openFiles--;
      }
    };
  }
}
