package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.os.hardware.HardwareFinder;
import dev.convene.runtime.os.probe.Addr2line;
import dev.convene.runtime.plan.hardware.Hardware;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** This host's files. */
final class LocalStorage implements Storage {
  private static final int MAX_TEXT = 1 << 20;
  private static final int ATTEMPTS = 3;

  // Making and removing a directory costs half as much as starting a process. So when more than
  // BUSY jobs start within REUSE, a directory that a job left empty goes to the next job.
  private static final int BUSY = 4;
  private static final Duration REUSE = Duration.ofMillis(100);

  /** The next Convene removes what a hanging file system keeps this one from removing. */
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(2);

  private final EventLoop loop;
  private final LongSupplier random;
  private final TempRoots tempRoots;

  // Guarded by this, which is never held during a call on a file.
  private final Deque<TempDirectory> spares = new ArrayDeque<>();
  private final Set<TempDirectory> existing = new HashSet<>();
  private final Set<String> usedRoots = new HashSet<>();
  private final Set<String> uncleanedRoots = new HashSet<>();
  private final List<CompletableFuture<Boolean>> creations = new ArrayList<>();
  private int recentJobs;
  private boolean closed;

  /** The places for this user's temporary directories, in order of preference, and their prefix. */
  record TempRoots(List<String> roots, int user, String prefix) {
    /** The starts of the names of the run directories that go by a pid. */
    private static final List<String> NUMBERED =
        List.of("process-", "batch-", "embedded-", "tools.");

    /** A job's directory is named by so many hexadecimal digits. */
    private static final int JOB_DIGITS = 8;

    static TempRoots on(String host) {
      List<String> roots = new ArrayList<>(List.of("/tmp", "/dev/shm"));
      String preferred = System.getenv("TMPDIR");
      if (preferred != null && preferred.startsWith("/")) {
        roots.addFirst(preferred);
      }
      int user = Libc.geteuid();
      // The prefix has the host's name, because other hosts may not see a lock on a shared file
      // system.
      return new TempRoots(
          roots,
          user,
          "convene." + host.split("\\.", 2)[0] + "." + Integer.toUnsignedString(user) + ".");
    }

    /**
     * Whether Convene would give a directory this name, after the prefix. Any other is the user's,
     * such as a copy that is kept for debugging.
     */
    static boolean isOwnName(String name) {
      for (String kind : NUMBERED) {
        if (name.startsWith(kind)) {
          return hasOnly("-0123456789", name.substring(kind.length()));
        }
      }
      return name.startsWith("pool-")
          ? name.indexOf('.') < 0
          : name.length() == JOB_DIGITS && hasOnly("0123456789abcdef", name);
    }

    private static boolean hasOnly(String allowed, String text) {
      for (int i = 0; i < text.length(); i++) {
        if (allowed.indexOf(text.charAt(i)) < 0) {
          return false;
        }
      }
      return !text.isEmpty();
    }

    /** Removes the directories under this root whose owners are dead. */
    void removeStale(String root) {
      for (String name : Directories.list(root)) {
        if (name.startsWith(prefix) && isOwnName(name.substring(prefix.length()))) {
          TempDirectory.removeIfStale(root + "/" + name, user);
        }
      }
    }

    JobException unwritable() {
      return new JobException(
          "cannot make a temporary directory in "
              + String.join(" or ", roots)
              + "; set TMPDIR to one that can be written");
    }
  }

  LocalStorage(EventLoop loop, String host, LongSupplier random) {
    this.random = random;
    this.loop = loop;
    tempRoots = TempRoots.on(host);
  }

  @Override
  public Hardware hardware(Map<String, String> environment) {
    return HardwareFinder.find("/", environment);
  }

  @Override
  public OptionalLong physicalMemory() {
    long bytes = HardwareFinder.memoryOfHost();
    return bytes < 0 ? OptionalLong.empty() : OptionalLong.of(bytes);
  }

  @Override
  public Optional<String> read(String path) {
    return Descriptors.readFile(path, MAX_TEXT).map(RawText::decode);
  }

  @Override
  public Optional<FileState> stat(String path) {
    return FileStatus.of(path)
        .map(file -> new FileState(file.size(), file.accessed(), file.modified()));
  }

  @Override
  public List<String> list(String directory) {
    return Directories.list(directory);
  }

  @Override
  public byte[] read(String path, long offset, int length) {
    return Descriptors.readPiece(path, offset, length);
  }

  @Override
  public List<String> runPath(App app) {
    var program =
        new Processes.ProgramSpec(
            app.command(),
            app.environment().variables(),
            app.directory(),
            app.searchPath(),
            Limits.NONE);
    try {
      return ElfRunPath.of(Executable.find(app.command().getFirst(), program).path());
    } catch (JobException notFound) {
      // The start of the ranks reports this.
      return List.of();
    }
  }

  @Override
  public boolean isStatic(String program) {
    return ElfRunPath.isStatic(program);
  }

  @Override
  public Map<Long, List<StackFrame>> sourceLines(String file, List<Long> addresses)
      throws JobException {
    return Addr2line.of(file, addresses);
  }

  @Override
  public void write(String path, boolean append, byte[] bytes) throws JobException {
    int how = append ? Descriptors.O_APPEND : Descriptors.O_TRUNC;
    int flags = Descriptors.O_WRONLY | Descriptors.O_CREAT | how;
    int file = Errno.check("write", path, Descriptors.open(path, flags, 0666));
    int result = Descriptors.writeAll(file, ByteBuffer.wrap(bytes));
    Descriptors.close(file);
    Errno.check("write", path, result);
  }

  /**
   * LD_PRELOAD cannot quote a space or a colon, so such a path is reached through a symbolic link.
   */
  @Override
  public Optional<String> library(String name, TempDir tempDir) {
    String path =
        Path.of(System.getProperty("convene.home", ""), "lib", name).toAbsolutePath().toString();
    if (FileStatus.of(path).isEmpty()) {
      return Optional.empty();
    } else if (!path.contains(" ") && !path.contains(":")) {
      return Optional.of(path);
    }
    String link = tempDir.path() + "/" + name;
    Libc.symlink(RawText.encode(path), RawText.encode(link));
    return Optional.of(link);
  }

  @Override
  public void makeDirectories(String path, int mode) throws JobException {
    int result = Directories.makeParents(path + "/", mode);
    if (result == 0 && !FileStatus.of(path).map(FileStatus::isDirectory).orElse(false)) {
      result = -Errno.EEXIST;
    }
    Errno.check("make the directory", path, result);
  }

  @Override
  public TempDir createTempDir() throws JobException {
    TempDirectory spare = takeSpare();
    return lend(
        spare == null ? create(tempRoots.roots()).orElseThrow(tempRoots::unwritable) : spare, true);
  }

  private TempDir lend(TempDirectory directory, boolean reusable) {
    return new TempDir() {
      @Override
      public String path() {
        return directory.path();
      }

      @Override
      public Optional<String> subdirectory(String name) {
        return directory.subdirectory(name);
      }

      @Override
      public void register(Cleanup cleanup) {
        directory.register(cleanup);
      }

      @Override
      public void remove() {
        if (!reusable || !isBusy() || !directory.empty() || !keepSpare(directory)) {
          LocalStorage.this.remove(directory);
        }
      }
    };
  }

  /** A temporary directory in a place that the user has chosen. */
  TempDir createTempDirIn(String root) throws JobException {
    return lend(
        create(List.of(root))
            .orElseThrow(
                () -> new JobException("cannot make a directory in " + RawText.quoted(root))),
        false);
  }

  @Override
  public FileTree fileTree() {
    return new LocalFileTree(this);
  }

  /** Removes the directories that are left, as after a crash, and finishes with stale ones. */
  void close() {
    synchronized (this) {
      closed = true;
      if (creations.isEmpty() && existing.isEmpty() && uncleanedRoots.isEmpty()) {
        return;
      }
    }
    loop.threads().runWithin(CLOSE_LIMIT, "worker", this::removeAll);
  }

  private void removeAll() {
    // After a crash, a worker may still be making a directory.
    copyOf(creations).forEach(CompletableFuture::join);
    copyOf(existing).forEach(this::remove);
    copyOf(uncleanedRoots).forEach(this::removeStale);
  }

  private synchronized <T> List<T> copyOf(Collection<T> guarded) {
    return List.copyOf(guarded);
  }

  private synchronized @Nullable TempDirectory takeSpare() {
    if (recentJobs++ == 0) {
      loop.soon(() -> loop.after(REUSE, this::dropSpares));
    }
    return spares.poll();
  }

  private synchronized boolean isBusy() {
    return recentJobs > BUSY;
  }

  private synchronized boolean keepSpare(TempDirectory directory) {
    return isBusy() && spares.offerFirst(directory);
  }

  private synchronized void dropSpares() {
    recentJobs = 0;
    spares.forEach(spare -> loop.workers().execute(() -> remove(spare)));
    spares.clear();
  }

  private void remove(TempDirectory directory) {
    directory.remove();
    synchronized (this) {
      existing.remove(directory);
    }
  }

  private synchronized void created(TempDirectory directory, String root) {
    existing.add(directory);
    if (usedRoots.add(root)) {
      uncleanedRoots.add(root);
      loop.soon(() -> loop.workers().execute(() -> removeStale(root)));
    }
  }

  /** The lock makes {@link #close} wait for a removal that a worker has begun. */
  private void removeStale(String root) {
    synchronized (tempRoots) {
      tempRoots.removeStale(root);
    }
    synchronized (this) {
      uncleanedRoots.remove(root);
    }
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Futures are equal by identity.
  private Optional<TempDirectory> create(List<String> roots) throws JobException {
    CompletableFuture<Boolean> creation = new CompletableFuture<>();
    synchronized (this) {
      if (closed) {
        throw new JobException("the pool has ended");
      }
      creations.add(creation);
    }
    try {
      return createInAny(roots);
    } finally {
      synchronized (this) {
        creations.remove(creation);
      }
      creation.complete(true);
    }
  }

  private Optional<TempDirectory> createInAny(List<String> roots) {
    for (String root : roots) {
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        // With its highest bit set, the number has all its digits.
        String name = Integer.toHexString((int) random.getAsLong() | Integer.MIN_VALUE);
        var made = TempDirectory.create(root + "/" + tempRoots.prefix() + name);
        if (made.isPresent()) {
          created(made.get(), root);
          return made;
        }
      }
    }
    return Optional.empty();
  }
}
