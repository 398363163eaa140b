package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * A rank's process. Its program is plain blocking code on a thread of its own, but that thread and
 * the simulation take strict turns, so a run is still a function of its seed.
 */
public final class SimProcess implements Processes.Child {
  /** What a rank does. It returns its exit code. */
  public interface Program {
    int run(SimProcess process);
  }

  private static final class Killed extends RuntimeException {}

  private final SimHost host;
  private final int rank;
  private final Map<String, String> environment;
  private final Consumer<Exit> exited;
  private final SimStdin stdin;
  private final CpuSet cpus;
  private final Map<StreamName, SimPipe> pipes = new EnumMap<>(StreamName.class);
  private final Map<StreamName, StringBuilder> written = new EnumMap<>(StreamName.class);
  private final List<SimSocket> sockets = new ArrayList<>();
  private final List<Signal> received = new ArrayList<>();
  private final Semaphore ownTurn = new Semaphore(0);
  private final Semaphore simulationsTurn = new Semaphore(0);
  private Exit exit;
  private Throwable error;
  private boolean ignoresTerm;
  private boolean frozen;
  private boolean killedInExec;
  private boolean wakeScheduled;
  private boolean finished;
  private boolean reaped;
  private boolean released;

  SimProcess(
      SimHost host,
      Processes.StartOptions start,
      Map<String, String> environment,
      Program program,
      Consumer<Exit> exited) {
    this.host = host;
    this.rank = start.rank();
    cpus = start.cpus();
    stdin = new SimStdin(this, start.input() == Processes.Input.PIPE);
    this.environment = environment;
    this.exited = exited;
    for (StreamName stream : StreamName.values()) {
      pipes.put(stream, new SimPipe(clock(), this::wake));
      written.put(stream, new StringBuilder());
    }
    Thread.startVirtualThread(() -> runProgram(program));
    wake();
  }

  public int rank() {
    return rank;
  }

  /** Its job's number in the pool, or 0 if it is no rank. */
  public int job() {
    return Integer.parseInt(environment.getOrDefault("CONVENE_JOB", "@0").split("@", 2)[1]);
  }

  public String hostName() {
    return environment.get("PMIX_HOSTNAME");
  }

  public CpuSet cpus() {
    return cpus;
  }

  public Map<String, String> environment() {
    return environment;
  }

  public Duration now() {
    return clock().now();
  }

  public List<Signal> signalsReceived() {
    return received;
  }

  public boolean hasEnded() {
    return exit != null;
  }

  /** Whether it looks stopped to an inspection. Its program runs on. */
  boolean isStopped() {
    return !hasEnded() && received.lastIndexOf(Signal.STOP) > received.lastIndexOf(Signal.CONT);
  }

  public void ignoreTerm() {
    ignoresTerm = true;
  }

  public void print(StreamName stream, String text) {
    await(pipes.get(stream)::hasRoom);
    written.get(stream).append(text);
    pipes.get(stream).write(text.getBytes(UTF_8));
  }

  /** The next piece of its stdin; at the end, an empty one. */
  public String read() {
    return stdin.read();
  }

  public void sleep(Duration time) {
    boolean[] due = {false};
    Clock.Timer timer =
        clock()
            .after(
                time,
                () -> {
                  due[0] = true;
                  wake();
                });
    try {
      await(() -> due[0]);
    } finally {
      timer.cancel();
    }
  }

  /** Spends this time in state D, where no signal has any effect yet. */
  public void freeze(Duration time) {
    frozen = true;
    Stalls.after(
        clock(),
        time,
        () -> {
          frozen = false;
          wake();
        });
    await(() -> true);
  }

  /** Waits to be killed. */
  public int hang() {
    await(() -> false);
    throw new AssertionError();
  }

  public int crash(Signal signal) {
    exit = Exit.bySignal(signal.number());
    throw new Killed();
  }

  public SimSocket connect() {
    return connect(SimHost.NODE_PORT);
  }

  public SimSocket connect(int port) {
    SimSocket socket = new SimSocket(clock(), this);
    sockets.add(socket);
    clock().soon(() -> host.accept(port, socket));
    return socket;
  }

  @Override
  public Source output(StreamName stream) {
    return pipes.get(stream);
  }

  @Override
  public int pid() {
    return 1000 + rank;
  }

  @Override
  public void findProgram(IntConsumer found) {
    clock().shortly(() -> found.accept(pid()));
  }

  @Override
  public Supplier<ResourceUsage> measure() {
    return () -> new ResourceUsage(0, 0);
  }

  @Override
  public void reopenInput(Consumer<Optional<Sink>> opened) {
    Sink second =
        new Sink() {
          @Override
          public void write(byte[] bytes, Consumer<Boolean> done) {
            stdin.write(bytes, done);
          }

          @Override
          public void close() {}
        };
    clock().shortly(() -> opened.accept(stdin.isClosed() ? Optional.empty() : Optional.of(second)));
  }

  @Override
  public Optional<Connection> socket() {
    return Optional.empty();
  }

  @Override
  public Sink input() {
    return stdin;
  }

  @Override
  public void signal(Signal signal) {
    received.add(signal);
    exit = frozen && signal == Signal.KILL ? null : exit;
    if (exit == null
        && (signal == Signal.KILL
            || (!ignoresTerm && (signal == Signal.TERM || signal == Signal.INT)))) {
      exit = Exit.bySignal(signal.number());
      wake();
    }
  }

  @Override
  public void signalLeader(Signal signal) {
    signal(signal);
  }

  @Override
  public boolean groupAlive() {
    return !reaped;
  }

  @Override
  public void release() {
    released = true;
    signal(Signal.KILL);
  }

  void killInExec() {
    killedInExec = true;
    exit = Exit.bySignal(Signal.KILL.number());
  }

  boolean wasKilledInExec() {
    return killedInExec;
  }

  SimHost host() {
    return host;
  }

  SimClock clock() {
    return host.clock();
  }

  String written(StreamName stream) {
    return written.get(stream).toString();
  }

  Exit exit() {
    return exit;
  }

  boolean isCleanedUp() {
    return (reaped || frozen)
        && released
        && stdin.isClosed()
        && pipes.values().stream().allMatch(SimPipe::isClosed)
        && sockets.stream().allMatch(SimSocket::isClosed);
  }

  /** Blocks the program until the condition holds. */
  void await(BooleanSupplier condition) {
    while (frozen || (exit == null && !condition.getAsBoolean())) {
      simulationsTurn.release();
      ownTurn.acquireUninterruptibly();
    }
    if (exit != null) {
      throw new Killed();
    }
  }

  /** Gives the program a turn, to look at its condition again. */
  void wake() {
    if (!wakeScheduled && !finished) {
      wakeScheduled = true;
      clock().shortly(this::takeTurn);
    }
  }

  private void takeTurn() {
    wakeScheduled = false;
    if (finished) {
      return;
    }
    ownTurn.release();
    simulationsTurn.acquireUninterruptibly();
    if (error != null) {
      throw new AssertionError("in rank " + rank, error);
    } else if (finished) {
      pipes.values().forEach(SimPipe::end);
      sockets.forEach(SimSocket::hangUp);
      clock()
          .shortly(
              () -> {
                reaped = true;
                exited.accept(exit);
              });
    }
  }

  private void runProgram(Program program) {
    ownTurn.acquireUninterruptibly();
    try {
      await(() -> true);
      exit = Exit.withCode(program.run(this));
    } catch (Killed expected) {
      // The exit has been set.
    } catch (RuntimeException | AssertionError e) {
      error = e;
    }
    finished = true;
    simulationsTurn.release();
  }
}
