package dev.convene.runtime.launch.starter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Stands in for ssh and srun. It starts nothing: a script of the test plays each command. */
final class FakeProcesses implements Processes, Workers {
  static final byte[] SECRET = "thirty-two bytes, known to both.".getBytes(UTF_8);

  final List<Command> started = new ArrayList<>();

  /** Runs in the turn of the loop after each start. */
  Consumer<Command> script = command -> {};

  /** If not null, no command can be started, for this reason. */
  String refusal;

  /** Runs when a worker has done its task, before the loop hears of that. */
  Runnable afterTask = () -> {};

  /** Whether the search for a command's file never ends. */
  boolean searchStalls;

  /** Whether a command's exec ends only when it is killed. */
  boolean execStalls;

  /** The variables and the working directory of the Node that runs the commands. */
  Map<String, String> environment = Map.of("PATH", "/bin");

  String directory = "/work";

  private final Clock clock;

  FakeProcesses(Clock clock) {
    this.clock = clock;
  }

  /** The context of one Node of a pool of the hosts a, b and c, with a start time-out of 30 s. */
  StarterContext context(Access.Engine engine, int node, int fanOut) {
    Access access =
        new Access(
            engine,
            List.of(
                switch (engine) {
                  case SSH -> "ssh";
                  case SLURM -> "srun";
                  case GRID_ENGINE -> "qrsh";
                  case LSF -> "blaunch";
                  case PBS -> "pbs_tmrsh";
                }),
            "/opt/convene",
            Optional.of("127.0.0.1"),
            List.of(),
            fanOut,
            Duration.ofSeconds(30),
            Duration.ofMinutes(1),
            List.of());
    List<HostEntry> hosts = Stream.of("a", "b", "c").map(HostEntry::of).toList();
    return new StarterContext(
        new Platform(
            null,
            clock,
            this,
            null,
            null,
            null,
            this,
            new MemoryBudget(1 << 30),
            new Random(1)::nextLong),
        Threads.PROCESS,
        NodeSetup.ofRoot(hosts, access, Map.of(), 0, false).forChild(node, Map.of()),
        SECRET,
        environment,
        directory);
  }

  @Override
  public void reserve(int count) {}

  @Override
  public Program prepare(ProgramSpec spec) throws JobException {
    if (refusal != null) {
      throw new JobException(refusal);
    }
    return new Program() {
      @Override
      public Start start(StartOptions options, Observer observer) {
        Command command = new Command(spec, observer);
        started.add(command);
        if (!execStalls) {
          clock.soon(command::begin);
        }
        return command;
      }

      @Override
      public String path() {
        return "/bin/" + spec.command().getFirst();
      }
    };
  }

  @Override
  public <T> Call run(Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
    try {
      T result = task.run();
      afterTask.run();
      clock.soon(searchStalls ? () -> {} : () -> done.accept(result));
    } catch (JobException e) {
      clock.soon(() -> failed.accept(e));
    }
    return () -> "/nfs/bin/ssh";
  }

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
    throw new UnsupportedOperationException();
  }

  @Override
  public void describeGroups(List<Integer> groups, Consumer<Map<Integer, String>> done) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest request, Consumer<Inspection> done) {
    throw new UnsupportedOperationException();
  }

  /** One run of a command. SIGKILL ends it, and so does SIGTERM. */
  final class Command implements Child, Sink, Start {
    final ProgramSpec spec;
    final List<Signal> signals = new ArrayList<>();
    final Pipe stdout = new Pipe();
    final Pipe stderr = new Pipe();
    String stdin = "";
    Runnable whenStdinCloses = () -> {};
    boolean released;

    /** Whether it is in state D, where no signal ends it. */
    boolean frozen;

    private final Observer observer;
    private boolean begun;
    private boolean ended;

    Command(ProgramSpec spec, Observer observer) {
      this.spec = spec;
      this.observer = observer;
    }

    private void begin() {
      begun = true;
      observer.started(this);
      script.accept(this);
    }

    @Override
    public void kill() {
      if (execStalls && !begun) {
        begun = true;
        clock.soon(() -> observer.started(this));
        exit(Exit.bySignal(Signal.KILL.number()));
      }
    }

    void fail(int code, String error) {
      stderr.print(error + "\n");
      exit(Exit.withCode(code));
    }

    void exit(Exit exit) {
      if (!ended) {
        ended = true;
        clock.soon(() -> observer.exited(exit));
      }
    }

    @Override
    public void signal(Signal signal) {
      signals.add(signal);
      if (!frozen && (signal == Signal.TERM || signal == Signal.KILL)) {
        exit(Exit.bySignal(signal.number()));
      }
    }

    @Override
    public Source output(StreamName stream) {
      return stream == StreamName.STDOUT ? stdout : stderr;
    }

    @Override
    public Optional<Connection> socket() {
      return Optional.empty();
    }

    @Override
    public Sink input() {
      return this;
    }

    @Override
    public void write(byte[] bytes, Consumer<Boolean> done) {
      stdin += new String(bytes, UTF_8);
    }

    @Override
    public void close() {
      whenStdinCloses.run();
    }

    @Override
    public void release() {
      released = true;
    }

    @Override
    public void signalLeader(Signal signal) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean groupAlive() {
      return !ended;
    }

    @Override
    public int pid() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void findProgram(IntConsumer found) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Supplier<ResourceUsage> measure() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void reopenInput(Consumer<Optional<Sink>> opened) {
      throw new UnsupportedOperationException();
    }
  }

  static final class Pipe implements Source {
    private final Deque<byte[]> chunks = new ArrayDeque<>();
    private Runnable ready = () -> {};

    void print(String text) {
      chunks.add(text.getBytes(UTF_8));
      ready.run();
    }

    @Override
    public void watch(Runnable callback) {
      ready = callback;
    }

    @Override
    public void pause() {
      ready = () -> {};
    }

    @Override
    public byte[] read() {
      return chunks.isEmpty() ? new byte[0] : chunks.remove();
    }

    @Override
    public void close() {
      pause();
    }
  }
}
