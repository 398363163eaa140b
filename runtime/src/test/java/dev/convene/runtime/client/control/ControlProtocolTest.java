package dev.convene.runtime.client.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.client.control.FakeBackend.FakeJob;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.LocalSockets;
import dev.convene.runtime.os.RunDirectory;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real client and a real server, over a Unix socket, in front of a {@link FakeBackend}. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ControlProtocolTest {
  private static final String NAME = "control-test-" + ProcessHandle.current().pid();
  private static final JobSpec SPEC = JobSpec.of("app", "input").ranks(2);
  private static final JobResult SUCCESS = new JobResult(Optional.empty(), List.of(), false);
  private static final Placement PLACEMENT =
      new Placement(List.of(new Placement.Stop("a", 0)), new int[2], new int[] {2}, 2);
  private static final OutputStyle TAGGED =
      new OutputStyle(
          new Template("> "),
          false,
          false,
          Optional.empty(),
          Map.of(),
          false,
          OutputStyle.Verbosity.NORMAL);

  private final FakeBackend backend = new FakeBackend();
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final BlockingQueue<Runnable> unconsumed = new LinkedBlockingQueue<>();
  private final CompletableFuture<JobObserver.Intake> intake = new CompletableFuture<>();
  private ControlServer server;
  private RemotePool client;

  @BeforeEach
  void connect() throws JobException {
    server = ControlServer.claim(NAME);
    server.listen(backend, () -> backend.calls.add("stop"), text -> {});
    client = RunningPools.connect(NAME);
  }

  @AfterEach
  void close() {
    client.close();
    closeServer();
  }

  @Test
  void everyEventOfAJobArrivesInOrder() throws InterruptedException {
    Job job = client.submit(SPEC, new Recorder(""));
    FakeJob remote = backend.jobs.take();
    JobResult result = new JobResult(Optional.of(new Failure.Unable("why")), List.of("e"), true);

    remote.observer.accepted(5);
    remote.observer.placed(PLACEMENT);
    remote.observer.output(output("hello"), () -> {});
    remote.observer.notice("n");
    remote.observer.answer("a");
    remote.observer.detail("d");
    remote.observer.spawned(6).exited(0, Exit.withCode(0));
    remote.observer.exited(1, Exit.withCode(3));
    remote.result.complete(result);

    assertThat(job.await()).isEqualTo(result);
    assertThat(remote.spec.apps()).isEqualTo(SPEC.apps());
    assertThat(events)
        .containsExactly(
            "accepted 5",
            "placed 2",
            "rank 1 wrote hello",
            "notice n",
            "answer a",
            "detail d",
            "job 6: rank 0 exited with code 0",
            "rank 1 exited with code 3");
  }

  @Test
  void signalsAndCancellationReachTheJob() {
    Job job = client.submit(SPEC, new Recorder(""));

    job.signal(Signal.USR1);
    job.cancel(new Failure.Unable("enough"), Signal.INT);

    assertThat(job.await().failure()).contains(new Failure.Unable("enough"));
    assertThat(backend.calls).containsExactly("signal " + Signal.USR1, "cancel " + Signal.INT);
  }

  @Test
  void questionsGetTheirAnswersOrThePoolsFailure() {
    InspectRequest request = new InspectRequest.States();

    assertThat(client.status().join()).isEqualTo(FakeBackend.STATUS);
    assertThat(client.inspect(1, request).join().problems()).containsExactly(request.toString());
    assertThatThrownBy(() -> PoolBackend.await(client.inspect(2, request)))
        .hasMessage("there is no job 2");
    client.kill(1, Signal.HUP, Optional.of(RankSet.of(3))).join();
    assertThat(backend.calls).containsExactly("kill 1 " + Signal.HUP + " Optional[true]");
  }

  @Test
  void aFollowerGetsOutputAndTheResult() throws InterruptedException {
    Job job = client.follow(9, new Recorder(""));
    FakeJob remote = backend.jobs.take();

    remote.observer.output(output("late"), () -> {});
    remote.result.complete(SUCCESS);

    assertThat(job.await()).isEqualTo(SUCCESS);
    assertThat(backend.calls).containsExactly("follow 9");
    assertThat(events).containsExactly("rank 1 wrote late");
  }

  @Test
  void outputStaysInTheWindowUntilTheClientHasConsumedIt() throws InterruptedException {
    client.submit(SPEC, new Recorder(""));
    FakeJob remote = backend.jobs.take();
    remote.observer.output(output("1"), () -> backend.calls.add("released 1"));
    remote.observer.output(output("2"), () -> backend.calls.add("released 2"));

    unconsumed.take();
    unconsumed.take().run();
    client.status().join();

    assertThat(backend.calls).containsExactly("released 2");
  }

  @Test
  void inputGoesOnePieceAtATimeAndIsNeverInherited() throws InterruptedException {
    client.submit(SPEC.streams(SPEC.streams().stdin(new Stdin(1, true))), new Recorder(""));
    FakeJob remote = backend.jobs.take();
    BlockingQueue<Consumer<Boolean>> offers = new LinkedBlockingQueue<>();
    remote.observer.input(
        (bytes, taken) -> {
          backend.calls.add(new String(bytes, UTF_8));
          offers.add(taken);
        });

    intake.join().offer("one".getBytes(UTF_8), more -> events.add("more " + more));
    Consumer<Boolean> taken = offers.take();
    client.status().join();
    assertThat(events).isEmpty();
    taken.accept(true);
    assertThat(events.take()).isEqualTo("more true");
    intake.join().offer("two".getBytes(UTF_8), more -> events.add("more " + more));
    offers.take().accept(false);

    assertThat(events.take()).isEqualTo("more false");
    assertThat(backend.calls).containsExactly("one", "two");
    assertThat(remote.spec.streams().stdin()).isEqualTo(new Stdin(1, false));
  }

  @Test
  void aStalledClientDelaysNobodyAndItsJobEndsWhenItGoes() throws Exception {
    EventLoop loop = new EventLoop();
    LocalSockets sockets = new LocalSockets(loop);
    Connection stalled =
        RunDirectory.connect(
            RunDirectory.find(RunningPools.directoryOf(NAME)).orElseThrow(),
            ControlServer.SOCKET,
            sockets);
    stalled.send(
        ControlConnectionTest.stream(
            ControlConnection.VERSION, new ControlRequest.Submit(1, SPEC)));
    stalled.whenSent(loop::stop);
    loop.run();
    FakeJob remote = backend.jobs.take();
    Output large = new Output(0, StreamName.STDOUT, new byte[4 << 20]);

    remote.observer.output(large, () -> events.add("released"));
    assertThat(client.status().join()).isEqualTo(FakeBackend.STATUS);
    assertThat(events).isEmpty();
    stalled.close();

    assertThat(remote.result.join().failure()).contains(new Failure.Unable("its caller has gone"));
    assertThat(events.take()).isEqualTo("released");
    remote.observer.output(large, () -> events.add("released at once"));
    assertThat(events).containsExactly("released at once");
    sockets.close();
    loop.close();
  }

  @Test
  void anObserverThatThrowsEndsOnlyItsOwnConnection() throws Exception {
    try (RemotePool other = RunningPools.connect(NAME)) {
      Job job =
          other.submit(
              SPEC,
              new JobObserver() {
                @Override
                public void accepted(int id) {
                  throw new IllegalStateException("thrown on purpose by a test");
                }
              });
      FakeJob remote = backend.jobs.take();

      remote.observer.accepted(1);

      assertThat(messageOf(job)).endsWith(": an observer threw an exception");
      assertThat(messageOf(remote)).isEqualTo("its caller has gone");
      assertThat(client.status().join()).isEqualTo(FakeBackend.STATUS);
    }
  }

  @Test
  void aClosingServerSendsItsLastResponsesAndAllElseFails() throws InterruptedException {
    Job finished = client.submit(SPEC, new JobObserver() {});
    Job running = client.submit(SPEC, new JobObserver() {});
    FakeJob remote = backend.jobs.take();
    client.status().join();

    remote.observer.output(new Output(0, StreamName.STDOUT, new byte[1 << 20]), () -> {});
    remote.result.complete(SUCCESS);
    closeServer();

    String lost = "lost the pool '" + NAME + "': its process has ended";
    assertThat(finished.await()).isEqualTo(SUCCESS);
    assertThat(messageOf(running)).isEqualTo(lost);
    assertThat(messageOf(client.submit(SPEC, new JobObserver() {}))).isEqualTo(lost);
    assertThatThrownBy(() -> PoolBackend.await(client.status())).hasMessage(lost);
    assertThatThrownBy(() -> RunningPools.connect(NAME)).hasMessageStartingWith("there is no pool");
  }

  @Test
  void stopOutlastsTheServerSoThatItSeesTheProcessExit() throws InterruptedException {
    CompletableFuture<Void> stopped =
        CompletableFuture.runAsync(
            () -> {
              try {
                client.stop();
              } catch (JobException e) {
                throw new AssertionError(e);
              }
            },
            Thread::startVirtualThread);
    assertThat(backend.calls.take()).isEqualTo("stop");

    closeServer();

    assertThat(client.status().join()).isEqualTo(FakeBackend.STATUS);
    assertThat(stopped).isNotDone();
    client.close();
    stopped.join();
  }

  @Test
  void aPoolOfAnotherVersionIsNamedAndNotTakenForStopped() throws JobException, IOException {
    String old = NAME + "-old";
    try (RunDirectory directory = RunDirectory.claim(RunningPools.directoryOf(old)).orElseThrow();
        ServerSocketChannel listener =
            ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(directory.shortPath() + ControlServer.SOCKET));
        RemotePool pool = RunningPools.connect(old);
        SocketChannel peer = listener.accept()) {
      peer.write(ByteBuffer.wrap(ControlConnectionTest.stream("0.1.0+abc")));

      assertThatThrownBy(pool::stop)
          .hasMessageContaining("it runs Convene 0.1.0+abc, but this is ")
          .hasMessageEndingWith("stop it with that one, or with SIGTERM");
    }
  }

  @Test
  void aDetachedJobOutlivesItsClientAndWritesFiles(@TempDir Path directory) throws Exception {
    CompletableFuture<Integer> id = detach(directory);
    FakeJob remote = backend.jobs.take();
    remote.observer.accepted(4);
    assertThat(id.join()).isEqualTo(4);
    client.status().join();

    remote.observer.placed(PLACEMENT);
    remote.observer.output(output("kept\n"), () -> {});
    remote.result.complete(JobResult.of(new Failure.Unable("it failed")));
    closeServer();

    assertThat(backend.calls).isEmpty();
    assertThat(directory.resolve("convene-" + NAME + ".4.out")).hasContent("> kept");
    assertThat(directory.resolve("convene-" + NAME + ".4.err")).content().contains("it failed");
  }

  @Test
  void aDetachedJobThatIsRefusedSaysWhy(@TempDir Path directory) throws InterruptedException {
    CompletableFuture<Integer> id = detach(directory);

    backend.jobs.take().result.complete(JobResult.of(new Failure.Unable("too large")));

    assertThatThrownBy(id::join).hasRootCauseMessage("too large");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aNameIsCheckedAndHasOnePool() {
    assertThat(RunningPools.lasting()).contains(NAME);
    assertThatThrownBy(() -> ControlServer.claim(NAME)).hasMessageEndingWith("is running already");
    assertThatThrownBy(() -> ControlServer.claim("../x"))
        .hasMessageContaining("cannot name a pool");
    assertThatThrownBy(() -> RunningPools.connect("12-3")).hasMessageContaining("put a letter");
  }

  @Test
  void allConnectionsShareOneThreadAndLeaveNothing() throws JobException, InterruptedException {
    close();
    awaitControlThreads();
    int descriptors = new File("/proc/self/fd").list().length;
    connect();
    try (RemotePool second = RunningPools.all(NAME).get(NAME)) {
      second.status().join();
      assertThat(controlThreads()).hasSize(1);
    }

    close();

    awaitControlThreads();
    assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(descriptors);
  }

  /** A thread that has done its work may take a moment to end. */
  private static void awaitControlThreads() throws InterruptedException {
    for (Thread thread : controlThreads()) {
      assertThat(thread.join(Duration.ofSeconds(30))).isTrue();
    }
  }

  private static List<Thread> controlThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("convene-control"))
        .toList();
  }

  private void closeServer() {
    if (server != null) {
      server.close();
      server = null;
    }
  }

  private static CompletableFuture<Integer> detach(Path directory) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return RemotePool.detach(NAME, SPEC, TAGGED, directory.toString());
          } catch (JobException e) {
            throw new IllegalStateException(e);
          }
        },
        Thread::startVirtualThread);
  }

  private static Output output(String text) {
    return new Output(1, StreamName.STDOUT, text.getBytes(UTF_8));
  }

  private static String messageOf(Job job) {
    return job.await().failure().orElseThrow().message();
  }

  /** Records a job's events, and leaves its output unconsumed. */
  private final class Recorder implements JobObserver {
    private final String prefix;

    Recorder(String prefix) {
      this.prefix = prefix;
    }

    @Override
    public void accepted(int job) {
      events.add("accepted " + job);
    }

    @Override
    public void placed(Placement placement) {
      events.add("placed " + placement.size());
    }

    @Override
    public JobObserver spawned(int job) {
      return new Recorder("job " + job + ": ");
    }

    @Override
    public void input(Intake opened) {
      intake.complete(opened);
    }

    @Override
    public void output(Output output, Runnable consumed) {
      events.add("rank " + output.rank() + " wrote " + output.text());
      unconsumed.add(consumed);
    }

    @Override
    public void exited(int rank, Exit exit) {
      events.add(prefix + "rank " + rank + " " + exit);
    }

    @Override
    public void notice(String text) {
      events.add("notice " + text);
    }

    @Override
    public void answer(String text) {
      events.add("answer " + text);
    }

    @Override
    public void detail(String text) {
      events.add("detail " + text);
    }
  }
}
