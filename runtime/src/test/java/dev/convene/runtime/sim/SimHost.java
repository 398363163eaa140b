package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Hwloc;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.io.TempDir;

/** A simulated machine: the platform under one real Node. */
final class SimHost implements Processes, Sockets, Storage, Workers {
  /** The path of every temporary directory. Its removal can be stalled. */
  static final String TEMP_DIR = "/scratch";

  /** A job's variable that says how long its ranks run before their Node hears of their start. */
  static final String START_MILLIS = "SIM_START_MILLIS";

  /** Followed by a rank, a job's variable that makes that rank's exec fail. */
  static final String EXEC_FAILS = "SIM_EXEC_FAILS_";

  /** The port of the first listener, which is the Node's. */
  static final int NODE_PORT = 4000;

  private final SimClock clock;
  private final Host host;
  private final SimProcess.Program program;
  private final Map<String, String> files;
  private final List<SimProcess> processes = new ArrayList<>();
  private final Map<Integer, Consumer<Connection>> listeners = new LinkedHashMap<>();
  private Supplier<Connection> peer;
  private int nextPort = NODE_PORT;
  private int tempDirs;

  /** The files that staging has open. */
  int openFiles;

  private final Stalls stalls;
  private final MemoryBudget memory;

  /** The files that the task under way has turned to. It is null on the event loop. */
  private List<String> touched;

  private int stuckCalls;

  SimHost(
      SimClock clock,
      Host host,
      SimProcess.Program program,
      Map<String, String> files,
      Stalls stalls,
      MemoryBudget memory) {
    this.stalls = stalls;
    this.memory = memory;
    this.clock = clock;
    this.host = host;
    this.program = program;
    this.files = files;
  }

  /** A file {@code HOST:skew} puts the host's time of day ahead by so many microseconds. */
  Platform platform() {
    long skew = Long.parseLong(files.getOrDefault(host.name() + ":skew", "0"));
    Clock own =
        new Clock() {
          @Override
          public Timer after(Duration delay, Runnable work) {
            return clock.after(delay, work);
          }

          @Override
          public void soon(Runnable work) {
            clock.soon(work);
          }

          @Override
          public long micros() {
            return clock.micros() + skew;
          }

          @Override
          public long longestTurn() {
            return 0;
          }
        };
    // The file hwloc.xml is the topology, and the text "hang" stands for a discovery that hangs.
    Hwloc hwloc =
        (request, done) -> {
          Optional<String> xml = Optional.ofNullable(files.get("hwloc.xml"));
          if (!xml.equals(Optional.of("hang"))) {
            clock.soon(() -> done.accept(xml));
          }
        };
    return new Platform(host, own, this, this, this, hwloc, this, memory, clock.random()::nextLong);
  }

  MemoryBudget memory() {
    return memory;
  }

  /** Runs the task at once, and keeps its result back for as long as one of its files stalls. */
  @Override
  public <T> Call run(Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
    String[] path = {""};
    clock.shortly(
        () -> {
          touched = new ArrayList<>();
          Runnable answer = outcome(task, done, failed);
          Duration stall = Duration.ZERO;
          for (int i = 0; i < touched.size() && stall.isZero(); i++) {
            path[0] = touched.get(i);
            stall = stalls.files.getOrDefault(host.name() + ":" + path[0], stall);
          }
          touched = null;
          stuckCalls += stall.equals(Stalls.FOR_EVER) ? 1 : 0;
          Stalls.after(clock, stall, answer);
        });
    return () -> path[0];
  }

  private static <T> Runnable outcome(
      Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
    try {
      T result = task.run();
      return () -> done.accept(result);
    } catch (JobException e) {
      return () -> failed.accept(e);
    }
  }

  void touch(String path) {
    assertThat(touched).as("the event loop must not wait for %s", path).isNotNull();
    touched.add(path);
  }

  SimClock clock() {
    return clock;
  }

  List<SimProcess> processes() {
    return processes;
  }

  /** Hands a connection to the listener on a port, or closes it if there is none. */
  void connectTo(Supplier<Connection> listeningProcess) {
    peer = listeningProcess;
  }

  void accept(int port, Connection connection) {
    listeners.getOrDefault(port, Connection::close).accept(connection);
  }

  void assertNothingIsLeft() {
    assertThat(processes).as("processes and their descriptors").allMatch(SimProcess::isCleanedUp);
    assertThat(openFiles).as("open files").isBetween(0, stuckCalls);
    assertThat(tempDirs).as("temporary directories").isBetween(0, stuckCalls);
  }

  @Override
  public void reserve(int ranks) {}

  @Override
  public Program prepare(ProgramSpec programSpec) throws JobException {
    String path = "/bin/" + programSpec.command().getFirst();
    touch(path);
    if (programSpec.command().getFirst().equals("missing-on-" + host.name())) {
      throw new JobException(Failure.NOT_FOUND, "no such program");
    }
    return new Program() {
      @Override
      public Start start(StartOptions options, Observer observer) {
        return new SimStart(SimHost.this, programSpec, options, stalls, observer);
      }

      @Override
      public String path() {
        return path;
      }
    };
  }

  SimProcess exec(StartOptions options, Map<String, String> environment, Consumer<Exit> exited) {
    processes.add(new SimProcess(this, options, environment, program, exited));
    return processes.getLast();
  }

  /** No simulated process leaves its group. */
  @Override
  public int freePort() {
    throw new UnsupportedOperationException("no rank waits for a debugger here");
  }

  @Override
  public boolean isListening(int port) {
    throw new UnsupportedOperationException("no rank waits for a debugger here");
  }

  @Override
  public int killMarked(String name, String value) {
    return 0;
  }

  @Override
  public void describeGroups(List<Integer> groups, Consumer<Map<Integer, String>> done) {
    Map<Integer, String> states = new HashMap<>();
    groups.forEach(group -> states.put(group, "pid " + group + " is in state D"));
    clock.shortly(() -> done.accept(states));
  }

  /** A simulated machine knows only which ranks are stopped, beyond what its Node does. */
  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest inspectRequest, Consumer<Inspection> done) {
    Inspection found =
        inspectRequest instanceof InspectRequest.Samples
            ? SimSamples.of(ranks)
            : new Inspection(ranks.stream().map(this::withStop).toList(), Map.of(), List.of());
    if (inspectRequest instanceof InspectRequest.Stacks && stalls.stacks.isPositive()) {
      clock.after(stalls.stacks, () -> done.accept(found));
    } else {
      clock.shortly(() -> done.accept(found));
    }
  }

  private Inspection.Rank withStop(Inspection.Rank rank) {
    boolean stopped =
        processes.stream().anyMatch(each -> each.pid() == rank.pid() && each.isStopped());
    return stopped ? rank.with(rank.pid(), Inspection.State.STOPPED) : rank;
  }

  @Override
  public Listener listen(Consumer<Connection> accepted, Consumer<String> warnings) {
    int port = nextPort++;
    listeners.put(port, accepted);
    return new Listener() {
      @Override
      public int port() {
        return port;
      }

      @Override
      public void close() {
        listeners.remove(port);
      }
    };
  }

  @Override
  public Listener listen(String path, Consumer<Connection> accepted, Consumer<String> warnings)
      throws JobException {
    throw new JobException("a simulated host has no Unix sockets");
  }

  /** Every port leads to the peer of {@link #connectTo}, if there is one. */
  @Override
  public void connect(
      byte[] address, int port, Consumer<Connection> connected, Consumer<String> failed) {
    clock.soon(
        peer == null
            ? () -> failed.accept("connection refused")
            : () -> connected.accept(peer.get()));
  }

  @Override
  public Connection connect(String path) throws JobException {
    throw new JobException("a simulated host has no Unix sockets");
  }

  /**
   * 8 GiB, and two GPUs unless the file {@code HOST:gpus} gives another number. Even GPUs are near
   * cores 0 and 1, and odd ones near cores 2 and 3.
   */
  @Override
  public Hardware hardware(Map<String, String> environment) {
    touch("/sys/bus/pci");
    List<Gpu> gpus = new ArrayList<>();
    while (gpus.size() < Integer.parseInt(files.getOrDefault(host.name() + ":gpus", "2"))) {
      int index = gpus.size();
      CpuSet near = CpuSet.of(List.of(index % 2 * 2, index % 2 * 2 + 1));
      gpus.add(
          Gpu.numbered(
              Vendor.NVIDIA,
              index,
              "",
              new Location("0000:0" + index + ":00.0", OptionalInt.empty(), near),
              ""));
    }
    return new Hardware(gpus, "simulated", List.of(), List.of(), 8L << 30);
  }

  @Override
  public OptionalLong physicalMemory() {
    return OptionalLong.empty();
  }

  @Override
  public Optional<String> read(String path) {
    touch(path);
    return Optional.ofNullable(files.get(path));
  }

  /** Simulated files have no times. */
  @Override
  public Optional<FileState> stat(String path) {
    return read(path).map(text -> new FileState(text.length(), 0, 0));
  }

  /** A host's own files are those whose paths start with its name and a colon. */
  @Override
  public List<String> list(String folder) {
    touch(folder);
    String prefix = host.name() + ":" + folder + "/";
    return files.keySet().stream()
        .filter(path -> path.startsWith(prefix))
        .map(path -> path.substring(prefix.length()))
        .toList();
  }

  @Override
  public byte[] read(String path, long offset, int length) {
    touch(path);
    String text = files.get(host.name() + ":" + path);
    return text.substring((int) offset, (int) Math.min(text.length(), offset + length))
        .getBytes(UTF_8);
  }

  @Override
  public boolean isStatic(String program) {
    return false;
  }

  @Override
  public Map<Long, List<StackFrame>> sourceLines(String file, List<Long> addresses) {
    touch(file);
    return Map.of();
  }

  @Override
  public List<String> runPath(App app) {
    return List.of();
  }

  @Override
  public void write(String path, boolean append, byte[] bytes) throws JobException {
    touch(path);
    if (path.startsWith("/full/")) {
      throw new JobException("no space left");
    }
    files.merge(
        host.name() + ":" + path,
        new String(bytes, UTF_8),
        (old, more) -> append ? old + more : more);
  }

  @Override
  public Optional<String> library(String name, TempDir tempDir) {
    return Optional.of("/lib/" + name);
  }

  @Override
  public FileTree fileTree() {
    return new SimFileTree(this, host.name(), files);
  }

  @Override
  public void makeDirectories(String path, int mode) {}

  @Override
  public TempDir createTempDir() {
    touch("/tmp");
    tempDirs++;
    return new TempDir() {
      @Override
      public String path() {
        return TEMP_DIR;
      }

      @Override
      public Optional<String> subdirectory(String name) {
        touch(TEMP_DIR + "/" + name);
        return Optional.of(TEMP_DIR + "/" + name);
      }

      @Override
      public void register(Cleanup cleanup) {
        touch(TEMP_DIR + "/journal");
      }

      @Override
      public void remove() {
        touch(TEMP_DIR);
        tempDirs--;
      }
    };
  }
}
