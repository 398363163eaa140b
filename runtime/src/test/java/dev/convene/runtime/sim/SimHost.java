package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Hwloc;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A simulated machine: the platform under one real Node. */
final class SimHost implements Processes, Sockets, Storage {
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

  SimHost(SimClock clock, Host host, SimProcess.Program program, Map<String, String> files) {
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
        };
    // The file hwloc.xml is the topology, and the text "hang" stands for a discovery that hangs.
    Hwloc hwloc =
        (request, done) -> {
          Optional<String> xml = Optional.ofNullable(files.get("hwloc.xml"));
          if (!xml.equals(Optional.of("hang"))) {
            clock.soon(() -> done.accept(xml));
          }
        };
    return new Platform(host, own, this, this, this, hwloc, clock.random()::nextLong);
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
    assertThat(tempDirs).as("temporary directories").isZero();
  }

  @Override
  public void reserve(int ranks) {}

  @Override
  public Program prepare(ProgramSpec programSpec) throws JobException {
    if (programSpec.command().getFirst().equals("missing-on-" + host.name())) {
      throw new JobException(Failure.NOT_FOUND, "no such program");
    }
    return (start, observer) -> {
      Map<String, String> all = new LinkedHashMap<>(programSpec.environment());
      start
          .variables()
          .forEach(
              (name, value) ->
                  assertThat(all.put(name, value)).as("%s is set twice", name).isNull());
      // As on a worker thread: the process begins later, and its Node hears of it later still.
      clock.shortly(
          () -> {
            if (all.containsKey(EXEC_FAILS + start.rank())) {
              observer.failed(
                  new JobException(
                      Failure.CANNOT_EXECUTE, "rank " + start.rank() + " cannot exec"));
              return;
            }
            CompletableFuture<Exit> exit = new CompletableFuture<>();
            SimProcess process = new SimProcess(this, start, all, program, exit::complete);
            processes.add(process);
            Runnable report =
                () -> {
                  observer.started(process);
                  var _ = exit.thenAccept(ended -> clock.soon(() -> observer.exited(ended)));
                };
            String millis = all.get(START_MILLIS);
            if (millis == null) {
              clock.shortly(report);
            } else {
              clock.after(Duration.ofMillis(Long.parseLong(millis)), report);
            }
          });
    };
  }

  /** A simulated machine knows nothing that its Node does not. */
  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest inspectRequest, Consumer<Inspection> done) {
    clock.shortly(() -> done.accept(new Inspection(ranks, Map.of(), List.of())));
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

  @Override
  public Optional<String> read(String path) {
    return Optional.ofNullable(files.get(path));
  }

  /** A host's own files are those whose paths start with its name and a colon. */
  @Override
  public List<String> list(String folder) {
    String prefix = host.name() + ":" + folder + "/";
    return files.keySet().stream()
        .filter(path -> path.startsWith(prefix))
        .map(path -> path.substring(prefix.length()))
        .toList();
  }

  @Override
  public byte[] read(String path, long offset, int length) {
    String text = files.get(host.name() + ":" + path);
    return text.substring((int) offset, (int) Math.min(text.length(), offset + length))
        .getBytes(UTF_8);
  }

  @Override
  public void write(String path, boolean append, byte[] bytes) throws JobException {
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
  public TempDir createTempDir() {
    tempDirs++;
    return new TempDir() {
      @Override
      public String path() {
        return "/scratch";
      }

      @Override
      public void register(Cleanup cleanup) {}

      @Override
      public void remove() {
        tempDirs--;
      }
    };
  }
}
