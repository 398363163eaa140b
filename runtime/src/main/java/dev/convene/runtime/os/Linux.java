package dev.convene.runtime.os;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import java.util.List;
import java.util.Optional;

/** The {@link Platform} of this machine. It is used on the event loop's thread. */
public final class Linux {
  /** Where the drivers of fast networks and of GPUs list their devices. */
  private static final List<String> DEVICE_CLASSES =
      List.of("/sys/class/infiniband", "/sys/class/cxi", "/sys/class/kgni", "/sys/class/accel");

  private static final List<String> DEVICES =
      List.of("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri/renderD128");

  /** The rest of the heap is for copies that last a moment, and for garbage. */
  public static final MemoryBudget MEMORY = new MemoryBudget(Runtime.getRuntime().maxMemory() / 3);

  private final EventLoop loop = new EventLoop();
  private final Runnable unwatchThreads = Threads.PROCESS.watch(loop::fail);
  private final Spawner spawner = new Spawner(loop);
  private final LocalSockets sockets = new LocalSockets(loop);
  private final int urandom =
      Libc.must("opening /dev/urandom", Descriptors.open("/dev/urandom", Descriptors.O_RDONLY, 0));
  private final LocalStorage storage;
  private final Platform platform;
  private boolean closed;

  public Linux() {
    Host host = new Host(Invocation.hostName(), Cpus.topology(), hasFabric());
    storage = new LocalStorage(loop, host.name(), this::random);
    HwlocExporter hwloc = new HwlocExporter(loop);
    platform =
        new Platform(
            host,
            loop,
            spawner,
            sockets,
            storage,
            hwloc,
            loop.workers(),
            MEMORY.view(),
            this::random);
  }

  public EventLoop loop() {
    return loop;
  }

  public Platform platform() {
    return platform;
  }

  /**
   * Lets ranks inherit these file descriptors, which are in rising order. Call it before any job.
   */
  public void passOn(int[] descriptors) {
    spawner.passOn(descriptors);
  }

  /** A rank that inherits stdin gets that of this process of the host, and with 0 Convene's own. */
  public void inheritStdinOf(int pid) {
    spawner.inheritStdinOf(pid);
  }

  /** Starts no process until {@link #resumeStarts}. The loop then has the result of each start. */
  public void pauseStarts() {
    spawner.pause();
  }

  public void resumeStarts() {
    spawner.resume();
  }

  /** This process's controlling terminal, if it has one. */
  public Optional<Terminal> terminal(Terminal.Events events) {
    return Terminal.open(loop, spawner.groups(), events);
  }

  /** Runs an action when the other end of a pipe is closed, or at once if this is no pipe. */
  public void whenClosed(int descriptor, Runnable action) {
    try {
      // Either end of the pipe will do: epoll always reports a hang-up or an error.
      loop.watch(
          descriptor,
          0,
          () -> {
            loop.unwatch(descriptor);
            action.run();
          });
    } catch (SystemException e) {
      action.run();
    }
  }

  /**
   * Kills whatever still runs, removes the jobs' directories and frees the descriptors. Call it
   * when the loop has stopped.
   */
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    unwatchThreads.run();
    spawner.close();
    storage.close();
    platform.memory().close();
    sockets.close();
    loop.close();
    Descriptors.close(urandom);
  }

  /** Random bits from the kernel. {@code SecureRandom} would load its providers at every start. */
  private long random() {
    return new ByteReader(requireNonNull(Libc.read(urandom, Long.BYTES))).unsigned(Long.BYTES);
  }

  private static boolean hasFabric() {
    boolean found = false;
    for (String folder : DEVICE_CLASSES) {
      found |= !Directories.list(folder).isEmpty();
    }
    for (String device : DEVICES) {
      found |= FileStatus.of(device).isPresent();
    }
    return found;
  }
}
