package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_COSPAWN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_DAEMONS;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_RELEASE;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_INIT;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;
import static dev.convene.pmix.standard.Standard.PMIX_DISPLAY_MAP;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_NON_ZERO_TERM;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_CUSTOM_RANGE;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_END;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_START;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_NON_DEFAULT;
import static dev.convene.pmix.standard.Standard.PMIX_EXIT_CODE;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDERR;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDIN;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT;
import static dev.convene.pmix.standard.Standard.PMIX_HOST;
import static dev.convene.pmix.standard.Standard.PMIX_INFO_REQD;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_CTRL_SIGNAL;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TERM_STATUS;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_LAUNCH_COMPLETE;
import static dev.convene.pmix.standard.Standard.PMIX_NSPACE;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_LOCAL_PROC_TABLE;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_NAMESPACES;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_NUM_PSETS;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_PROC_TABLE;
import static dev.convene.pmix.standard.Standard.PMIX_READY_FOR_DEBUG;
import static dev.convene.runtime.sim.SimPmix.pull;
import static dev.convene.runtime.sim.SimPmix.push;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.SimSocket;
import dev.convene.runtime.sim.ToolSimulation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PMIx tools, in the simulator. */
class ToolServerTest {
  private static final String PARENT = "tool.0;tcp4://127.0.0.1:5000";
  private static final String LINE = "x".repeat(32_767) + "\n";

  private static final PmixRequest EVERY_CODE =
      new PmixRequest.RegisterEvents(List.copyOf(JobWatch.EVENTS));

  private final ToolSimulation sim = new ToolSimulation(1);

  @Test
  void aToolThatAsksForANameGetsOneOfItsOwn() {
    sim.run(
        () -> {
          for (String suffix : List.of("-tool1", "-tool2")) {
            SimSocket socket = sim.connect();
            ByteWriter body = new ByteWriter().terminatedText("native").i32(0).u8(3).i32(0).i32(0);
            body.terminatedText("6.1.0").terminatedText("v61").u8(Handshake.PLAIN_BUFFERS);
            ByteBuffer header = ByteBuffer.allocate(Header.SIZE).order(ByteOrder.nativeOrder());
            socket.write(header.putInt(0, -1).putInt(8, body.size()).array());
            socket.write(body.toArray());
            ByteReader answer = new ByteReader(socket.read(2 * ToolHandshake.ANSWER_SIZE));
            assertThat(answer.i32()).isZero();
            assertThat(answer.terminatedText()).isEqualTo(sim.server().name.job() + suffix);
          }
        });
    assertThat(sim.notices()).isEmpty();
  }

  @Test
  void aRanksHandshakeIsRefusedWithNoStatus() {
    sim.run(
        () -> {
          SimSocket socket = sim.connect();
          socket.write(Handshake.of(SimPmix.self(sim.process()), "v41").toArray(0, 0));
          assertThat(socket.read(1)).isEmpty();
        });
    assertThat(sim.notices())
        .singleElement()
        .asString()
        .startsWith("refused a PMIx tool: it is no tool");
  }

  @Test
  void theRanksPortServesNoTool() {
    sim.run(
        () -> {
          SimSocket socket = sim.process().connect();
          socket.write(ToolHandshake.ofLauncher(new Proc("tool", 0), 0, 0));
          assertThat(socket.read(1)).isEmpty();
        });
  }

  @Test
  void aSilentConnectionIsClosedAfterAMinuteButAnIdleToolIsNot() {
    sim.run(
        () -> {
          SimPmix idle = sim.attach();
          assertThat(sim.connect().read(1)).isEmpty();
          assertThat(sim.process().now().toSeconds()).isEqualTo(60);
          assertThat(idle.call(new PmixRequest.Finalize())).isEqualTo(Status.SUCCESS);
        });
    assertThat(sim.notices()).containsExactly("refused a PMIx tool: Read timed out");
  }

  @Test
  void toolsPastTheLimitAreRefusedUntilOneLeaves() {
    sim.run(
        () -> {
          List<SimPmix> tools = Stream.generate(sim::attach).limit(64).toList();
          assertThat(sim.connect().read(1)).isEmpty();
          assertThat(sim.connect().read(1)).isEmpty();
          tools.getFirst().finish();
          sim.await(tools.getFirst().socket()::isClosed);
          sim.attach().finish();
        });
    assertThat(sim.notices())
        .containsExactly("refused a PMIx tool since 64 are connected, which is the limit");
  }

  @Test
  void malformedInputDropsThatToolAlone() {
    sim.run(
        () -> {
          SimPmix good = sim.attach();
          SimPmix bad = sim.attach();
          bad.send(new PmixRequest.Other(IoForwarding.PULL));
          assertThat(bad.socket().read(1)).isEmpty();
          assertThat(good.call(new PmixRequest.Other(99))).isEqualTo(Status.NOT_SUPPORTED);
          assertThat(good.call(good.fenceOf(0))).isEqualTo(Status.NOT_SUPPORTED);
          assertThat(good.get(0, "key")).isEqualTo("not found");
        });
    assertThat(sim.notices()).singleElement().asString().startsWith("dropped a PMIx tool: ");
  }

  @Test
  void queriesListJobsAndTheirRanks() {
    sim.ranks(SimProcess::hang)
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job = spawn(tool, 5, Directives.NONE);
              Unpacker reply =
                  query(
                      tool,
                      job,
                      PMIX_QUERY_NAMESPACES,
                      PMIX_QUERY_NUM_PSETS,
                      PMIX_QUERY_PROC_TABLE,
                      PMIX_QUERY_LOCAL_PROC_TABLE);
              assertThat(reply.status()).isEqualTo(Status.SUCCESS);
              List<Info> answers = reply.list(DataType.INFO, Info.class);
              assertThat(answers)
                  .extracting(Info::key)
                  .containsExactly(
                      PMIX_QUERY_NAMESPACES, PMIX_QUERY_PROC_TABLE, PMIX_QUERY_LOCAL_PROC_TABLE);
              assertThat(answers.get(0).value().asString()).endsWith("@1," + job);
              assertThat(hostsIn(answers.get(1))).containsExactly("a", "a", "a", "b", "b");
              assertThat(hostsIn(answers.get(2))).containsExactly("a", "a", "a");
              assertThat(query(tool, job, PMIX_QUERY_NUM_PSETS).status())
                  .isEqualTo(Status.NOT_SUPPORTED);
              assertThat(query(tool, "gone", PMIX_QUERY_PROC_TABLE).status())
                  .isEqualTo(Status.NOT_FOUND);
              assertThat(output(tool)).isEqualTo("0: convene: there is no job 'gone'\n");
            });
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void theEventsOfAHeldJobComeInOrder(long seed) {
    ToolSimulation seeded = new ToolSimulation(seed);
    seeded
        .ranks(process -> new SimPmix(process).finish() + 3)
        .run(
            () -> {
              SimPmix tool = seeded.attach();
              String job = spawn(tool, 6, Directives.NONE.with(PMIX_DEBUG_STOP_IN_INIT));
              register(tool);
              assertThat(event(tool, job).code()).isEqualTo(PMIX_EVENT_JOB_START);
              assertThat(event(tool, job).code()).isEqualTo(PMIX_LAUNCH_COMPLETE);
              assertThat(event(tool, job).code()).isEqualTo(PMIX_READY_FOR_DEBUG);
              assertThat(seeded.results()).isEmpty();
              assertThat(
                      tool.call(
                          release(Directives.NONE.with(PMIX_EVENT_CUSTOM_RANGE, Proc.all(job)))))
                  .isEqualTo(Status.SUCCESS);
              Event end = event(tool, job);
              assertThat(end.code()).isEqualTo(PMIX_EVENT_JOB_END);
              assertThat(new Directives(end.details()).number(PMIX_EXIT_CODE)).hasValue(3);
              assertThat(new Directives(end.details()).number(PMIX_JOB_TERM_STATUS))
                  .hasValue(PMIX_ERR_JOB_NON_ZERO_TERM);
            });
  }

  @Test
  void aSpawnThatFailsSaysWhy() {
    sim.run(
        () -> {
          SimPmix tool = sim.attach();
          assertThat(tool.spawn("missing-on-a", 1)).isEqualTo("failed to launch");
          assertThat(output(tool)).contains("no such program");
          assertThat(tool.spawn("app", 1, new Info("odd", Value.of(1), PMIX_INFO_REQD)))
              .isEqualTo("failed to launch");
          assertThat(output(tool)).contains("'odd' is marked as required");
          assertThat(tool.spawn("app", 1, new Info(PMIX_HOST, Value.of("z"))))
              .isEqualTo("failed to launch");
          assertThat(output(tool)).contains("the host 'z' is not in the pool");
        });
  }

  @Test
  void daemonsRunBesideTheirTargetInAFullPool() {
    List<String> daemons = new ArrayList<>();
    sim.ranks(
            process -> {
              if (process.job() == 3) {
                daemons.add(process.hostName() + process.environment().get("POOL"));
              }
              return process.hang();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job = spawn(tool, 7, Directives.NONE);
              spawn(tool, 1, Directives.NONE.with(PMIX_DEBUG_TARGET, Proc.all(job)));
              sim.await(() -> daemons.size() == 2);
            });
    assertThat(daemons).containsExactlyInAnyOrder("a1", "b1");
  }

  @Test
  void aDefaultHandlerGetsAJobsEventsAndALaterHandlerStillGetsItsOwn() {
    sim.run(
        () -> {
          SimPmix tool = sim.attach();
          tool.call(new PmixRequest.RegisterEvents(List.of()));
          String job = spawn(tool, 1, Directives.NONE);
          for (int code : List.of(PMIX_EVENT_JOB_START, PMIX_LAUNCH_COMPLETE, PMIX_EVENT_JOB_END)) {
            Event event = event(tool, job);
            assertThat(event.code()).isEqualTo(code);
            assertThat(new Directives(event.details()).isSet(PMIX_EVENT_NON_DEFAULT)).isFalse();
          }
          tool.call(new PmixRequest.RegisterEvents(List.of(PMIX_EVENT_JOB_END)));
          Event again = event(tool, job);
          assertThat(again.code()).isEqualTo(PMIX_EVENT_JOB_END);
          assertThat(new Directives(again.details()).isSet(PMIX_EVENT_NON_DEFAULT)).isTrue();
        });
  }

  @Test
  void aDaemonPullsItsTargetsOutputAndItsDefaultHandlerHearsOfTheEnd() {
    List<String> seen = new ArrayList<>();
    sim.ranks(
            process -> {
              String target = process.environment().get(Feature.DEBUG_TARGET);
              if (target == null) {
                process.sleep(Duration.ofMinutes(1));
                process.print(StreamName.STDOUT, "from the target\n");
                return 0;
              }
              SimPmix daemon = new SimPmix(process);
              daemon.call(new PmixRequest.RegisterEvents(List.of()));
              assertThat(daemon.await(daemon.send(SimPmix.pull(Proc.all(target), 7))).status())
                  .isEqualTo(Status.SUCCESS);
              seen.add(output(daemon));
              assertThat(event(daemon, target).code()).isEqualTo(PMIX_EVENT_JOB_END);
              daemon.call(new PmixRequest.RegisterEvents(List.of(PMIX_EVENT_JOB_END)));
              assertThat(event(daemon, target).code()).isEqualTo(PMIX_EVENT_JOB_END);
              seen.add("ended");
              return daemon.finish();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job = spawn(tool, 1, Directives.NONE);
              spawn(tool, 1, Directives.NONE.with(PMIX_DEBUG_TARGET, Proc.all(job)));
              // The target's result waits until the tool has read its own copy.
              assertThat(output(tool)).endsWith("from the target\n");
              sim.await(() -> sim.results().size() == 2);
            });
    assertThat(seen).containsExactly("7: from the target\n", "ended");
  }

  @Test
  void aCospawnedDaemonHasAJobOfItsOwnWhoseTargetIsHeld() {
    List<String> joined = new ArrayList<>();
    sim.ranks(
            process -> {
              SimPmix pmix = new SimPmix(process);
              pmix.fence();
              joined.add(process.job() + " " + process.environment().get(Feature.DEBUG_TARGET));
              return process.hang();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job = JobInfo.read(cospawn(tool, "daemon", Status.SUCCESS)).job();
              sim.process().sleep(Duration.ofSeconds(10));
              assertThat(joined).containsExactly("3 " + job);
            });
  }

  @Test
  void theMainJobIsCancelledIfItsCospawnedProgramIsMissing() {
    sim.ranks(SimProcess::hang)
        .run(
            () -> {
              SimPmix tool = sim.attach();
              cospawn(tool, "missing-on-a", Status.FAILED_TO_LAUNCH);
              sim.await(() -> sim.results().size() == 2);
            });
    assertThat(sim.results()).extracting(JobResult::status).containsExactly(127, 143);
  }

  @Test
  void aDaemonInItsTargetsJobIsNotHeld() {
    List<Integer> joined = new ArrayList<>();
    sim.ranks(
            process -> {
              assertThat(new SimPmix(process).finish()).isZero();
              joined.add(process.rank());
              return process.hang();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              List<Program> programs =
                  List.of(
                      program("app", 2, Directives.NONE.with(PMIX_DEBUG_STOP_IN_INIT)),
                      program("daemon", 1, Directives.NONE.with(PMIX_DEBUGGER_DAEMONS)));
              tool.call(new PmixRequest.Spawn(Directives.NONE, programs));
              tool.call(new PmixRequest.RegisterEvents(List.of(PMIX_READY_FOR_DEBUG)));
              assertThat(Replies.event(tool.await(Replies.EVENT_TAG)).code())
                  .isEqualTo(PMIX_READY_FOR_DEBUG);
              sim.process().sleep(Duration.ofSeconds(10));
              assertThat(joined).containsExactly(2);
            });
  }

  @Test
  void aSpawnsTimeLimitAndMapReachTheTool() {
    sim.ranks(SimProcess::hang)
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job =
                  spawn(
                      tool,
                      1,
                      Directives.NONE.with(PMIX_JOB_TIMEOUT, Value.of(3)).with(PMIX_DISPLAY_MAP));
              assertThat(output(tool)).contains("rank 0");
              tool.call(new PmixRequest.RegisterEvents(List.of(PMIX_EVENT_JOB_END)));
              assertThat(new Directives(event(tool, job).details()).number(PMIX_JOB_TERM_STATUS))
                  .hasValue(PMIX_ERR_TIMEOUT);
            });
  }

  /** The output is kept back until the answer, and the job's result waits for the output. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void aJobThatEndsBeforeItsSpawnIsAnsweredLosesNoOutput(long seed) {
    ToolSimulation seeded = new ToolSimulation(seed);
    seeded
        .ranks(
            process -> {
              process.print(StreamName.STDOUT, "early\n");
              return 0;
            })
        .run(
            () -> {
              SimPmix tool = seeded.attach();
              spawn(tool, 1, Directives.NONE);
              assertThat(output(tool)).isEqualTo("0: early\n");
              seeded.await(() -> !seeded.results().isEmpty());
            });
  }

  @Test
  void aSpawnWithNoSizeFillsTheSlotsAndItsInputCanBeEndedLate() {
    sim.run(
        () -> {
          SimPmix tool = sim.attach();
          Unpacker reply =
              tool.await(
                  tool.send(
                      new PmixRequest.Spawn(
                          Directives.NONE.with(PMIX_HOST, Value.of("b:3")),
                          List.of(program("app", 0, Directives.NONE)))));
          assertThat(reply.status()).isEqualTo(Status.SUCCESS);
          JobInfo job = JobInfo.read(reply);
          assertThat(job.jobKeys().get(PMIX_JOB_SIZE).asInt()).isEqualTo(3);
          sim.await(() -> !sim.results().isEmpty());
          tool.send(push(Proc.all(job.job()), ""));
          tool.send(push(Proc.all("other"), "lost"));
          assertThat(output(tool)).isEqualTo("0: convene: there is no job 'other'\n");
          tool.send(push(Proc.all("other"), "lost too"));
          query(tool, "", PMIX_QUERY_PROC_TABLE);
          assertThat(output(tool)).isEqualTo("0: convene: a request names no job\n");
        });
  }

  @Test
  void theProcessTableResolvesARelativeProgram() {
    sim.ranks(SimProcess::hang)
        .run(
            () -> {
              SimPmix tool = sim.attach();
              Unpacker reply = query(tool, tool.spawn("./bin/app", 1), PMIX_QUERY_PROC_TABLE);
              assertThat(reply.status()).isEqualTo(Status.SUCCESS);
              Value row =
                  reply.list(DataType.INFO, Info.class).getFirst().value().asList().getFirst();
              assertThat(((Value.Struct) row).fields().get(2).asString())
                  .isEqualTo("/work/bin/app");
            });
  }

  @Test
  void aToolThatLeavesEndsItsOwnJobsAlone() {
    sim.ranks(process -> process.job() == 2 ? awaitSignal(process) : process.hang())
        .run(
            () -> {
              String other = sim.submit(ToolSimulation.spec(1), new JobObserver() {});
              SimPmix tool = sim.attach();
              spawn(tool, 2, Directives.NONE);
              register(tool);
              tool.socket().hangUp();
              sim.await(() -> !sim.results().isEmpty());
              assertThat(signal(sim.attach(), Signal.USR1, Proc.all(other)))
                  .isEqualTo(Status.SUCCESS);
            });
    assertThat(sim.results())
        .extracting(JobResult::failure)
        .containsExactly(Optional.of(new Failure.Cancelled(Signal.TERM)), Optional.empty());
  }

  @Test
  void aSignalReachesTheNamedRanksUnlessOneNameIsWrong() {
    List<String> got = new ArrayList<>();
    sim.ranks(
            process -> {
              awaitSignal(process);
              got.add(process.rank() + " " + process.signalsReceived());
              return process.hang();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              String job = spawn(tool, 2, Directives.NONE);
              assertThat(signal(tool, Signal.USR1)).isEqualTo(Status.NOT_SUPPORTED);
              assertThat(signal(tool, Signal.USR1, new Proc(job, 0), new Proc(job, 2)))
                  .isEqualTo(Status.NOT_FOUND);
              assertThat(output(tool)).contains("there is no rank 2 of job " + job);
              assertThat(signal(tool, Signal.USR2, new Proc(job, 1))).isEqualTo(Status.SUCCESS);
              sim.process().sleep(Duration.ofSeconds(1));
              assertThat(got).containsExactly("1 " + List.of(Signal.USR2));
            });
  }

  @Test
  void outputGoesToItsPullsOrElseIsForwarded() {
    sim.ranks(
            process -> {
              for (String text = process.read(); !text.isEmpty(); text = process.read()) {
                process.print(StreamName.STDERR, "neither pulled nor forwarded\n");
                process.print(StreamName.STDOUT, text);
              }
              return 0;
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              Proc job =
                  Proc.all(
                      spawn(
                          tool,
                          2,
                          Directives.NONE
                              .with(PMIX_FWD_STDIN)
                              .with(PMIX_FWD_STDERR, Value.of(false))));
              tool.send(push(job, "one\n"));
              tool.send(push(job, "two\n"));
              assertThat(output(tool) + output(tool)).isEqualTo("0: one\n0: two\n");
              assertThat(tool.await(tool.send(pull(job, 7))).status()).isEqualTo(Status.SUCCESS);
              tool.send(push(job, "three\n"));
              assertThat(output(tool)).isEqualTo("7: three\n");
              byte[] stop = SimPmix.stopPull(7);
              assertThat(tool.await(tool.send(stop)).status()).isEqualTo(Status.SUCCESS);
              assertThat(tool.await(tool.send(stop)).status()).isEqualTo(Status.NOT_FOUND);
              tool.send(push(job, "four\n"));
              assertThat(output(tool)).isEqualTo("0: four\n");
              tool.send(push(job, ""));
              sim.await(() -> !sim.results().isEmpty());
            });
    assertThat(sim.results().getFirst().failure()).isEmpty();
  }

  @Test
  void aToolThatDoesNotReadSlowsItsOwnJob() {
    int[] written = {0};
    sim.ranks(
            process -> {
              // The tool reads until its spawn is answered.
              process.sleep(Duration.ofSeconds(1));
              for (; written[0] < 100; written[0]++) {
                process.print(StreamName.STDOUT, LINE);
              }
              return 0;
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              spawn(tool, 1, Directives.NONE.with(PMIX_FWD_STDOUT));
              sim.process().sleep(Duration.ofSeconds(10));
              assertThat(written[0]).isLessThan(100);
              for (int read = 0; read < 100 * LINE.length(); ) {
                read += output(tool).length() - "0: ".length();
              }
              sim.await(() -> !sim.results().isEmpty());
            });
    assertThat(sim.results().getFirst().failure()).isEmpty();
  }

  @Test
  void aToolThatDoesNotReadHoldsUpNeitherAnotherJobNorTheClose() {
    sim.ranks(
            process -> {
              awaitSignal(process);
              IntStream.range(0, 600).forEach(line -> process.print(StreamName.STDOUT, LINE));
              return 0;
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              Proc job = Proc.all(sim.submit(ToolSimulation.spec(1), new JobObserver() {}));
              tool.await(tool.send(pull(job, 1)));
              sim.process().sleep(Duration.ofSeconds(1));
              signal(tool, Signal.USR1, job);
              sim.await(() -> !sim.results().isEmpty());
              assertThat(tool.socket().unsent()).isBetween(15L << 20, 17L << 20);
              boolean[] closed = {false};
              sim.server().close(Duration.ofMinutes(5), () -> closed[0] = true);
              sim.await(() -> closed[0]);
              assertThat(sim.process().now()).isLessThan(Duration.ofMinutes(1));
            });
    assertThat(sim.results().getFirst().failure()).isEmpty();
  }

  @Test
  void closingWaitsUntilTheToolHasTheEndsOfItsJobs() {
    sim.ranks(
            process -> {
              process.sleep(Duration.ofSeconds(3));
              return 0;
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              tool.call(new PmixRequest.RegisterEvents(List.of(PMIX_EVENT_JOB_END)));
              String job = spawn(tool, 1, Directives.NONE);
              sim.server().close(Duration.ofSeconds(5), () -> {});
              assertThat(sim.connect().read(1)).isEmpty();
              Event end = event(tool, job);
              assertThat(new Directives(end.details()).number(PMIX_JOB_TERM_STATUS)).hasValue(0);
              assertThat(tool.socket().read(1)).isEmpty();
            });
  }

  @Test
  void inputIsRefusedWhileSixteenMebibytesAreUnread() {
    sim.ranks(SimProcess::hang)
        .run(
            () -> {
              SimPmix tool = sim.attach();
              Proc job = Proc.all(spawn(tool, 2, Directives.NONE.with(PMIX_FWD_STDIN)));
              assertThat(tool.await(tool.send(push(new Proc(job.job(), 1), "x"))).status())
                  .isEqualTo(Status.ERROR);
              assertThat(output(tool)).contains("rank 1 has no pipe for stdin");
              byte[] mebibyte = push(job, "x".repeat(1 << 20));
              IntStream.range(0, 16).forEach(piece -> tool.send(mebibyte));
              assertThat(tool.await(tool.send(mebibyte)).status())
                  .isEqualTo(Status.OUT_OF_RESOURCE);
              assertThat(output(tool))
                  .contains("input is refused, since the ranks may have 16 MiB");
            });
  }

  @Test
  void aToolHasAtMost4096Pulls() {
    sim.run(
        () -> {
          SimPmix tool = sim.attach();
          Proc own = SimPmix.self(sim.process());
          for (int id = 1; id <= 4096; id++) {
            assertThat(tool.await(tool.send(pull(own, id))).status()).isEqualTo(Status.SUCCESS);
          }
          assertThat(tool.await(tool.send(pull(own, 4097))).status())
              .isEqualTo(Status.OUT_OF_RESOURCE);
        });
  }

  @Test
  void aParentToolDirectsAndReleasesTheLaunch() {
    List<JobSpec> released = new ArrayList<>();
    sim.run(
        () -> {
          ParentTool parent = connectToParent(released::add, failure -> {});
          SimPmix tool = SimPmix.parent(sim.accept());
          // This request overtakes the description.
          int early = tool.send(EVERY_CODE);
          tool.describeLaunch(Directives.NONE.with(PMIX_DEBUG_STOP_IN_INIT));
          assertThat(tool.await(early).status()).isEqualTo(Status.SUCCESS);
          assertThat(released).isEmpty();
          assertThat(tool.call(release(Directives.NONE))).isEqualTo(Status.SUCCESS);
          assertThat(released.getFirst().has(Feature.HOLD_IN_INIT)).isTrue();
          String job =
              sim.submit(
                  released.getFirst(),
                  new JobObserver() {
                    @Override
                    public void accepted(int number) {
                      parent.accepted(number);
                    }
                  });
          assertThat(event(tool, job).code()).isEqualTo(PMIX_EVENT_JOB_START);
        });
  }

  @Test
  void theLaunchFailsIfTheParentLeaves() {
    List<String> failures = new ArrayList<>();
    sim.run(
        () -> {
          connectToParent(
              spec -> failures.add("released"), failure -> failures.add(failure.message()));
          SimPmix.parent(sim.accept()).describeLaunch(Directives.NONE);
          sim.accept().hangUp();
        });
    assertThat(failures).containsExactly("the tool has left without releasing the launcher");
  }

  @Test
  void theLaunchFailsIfTheParentRefuses() {
    List<String> failures = new ArrayList<>();
    sim.run(
        () -> {
          connectToParent(
              spec -> failures.add("released"), failure -> failures.add(failure.message()));
          sim.accept().write(Handshake.answer(Status.NOT_SUPPORTED, 0));
        });
    assertThat(failures)
        .containsExactly(
            "cannot reach the tool that PMIX_LAUNCHER_RNDZ_URI names: it answers: not supported");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "t.0;tcp4://192.0.2.1:5000",
        "t.0;tcp4://127.0.0.256:5000",
        "t.0;tcp4://127.0.0.1:65536"
      })
  void aParentMustBeOnLoopback(String uri) {
    sim.run(
        () ->
            assertThatThrownBy(
                    () ->
                        new ParentTool(
                            sim.server(), uri, ToolSimulation.spec(1), spec -> {}, failure -> {}))
                .hasMessageContaining("PMIX_LAUNCHER_RNDZ_URI must be like"));
  }

  private ParentTool connectToParent(Consumer<JobSpec> released, Consumer<Failure> failed) {
    try {
      ParentTool parent =
          new ParentTool(sim.server(), PARENT, ToolSimulation.spec(1), released, failed);
      parent.connect(0, 0);
      return parent;
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }

  private static int awaitSignal(SimProcess process) {
    while (process.signalsReceived().isEmpty()) {
      process.sleep(Duration.ofMillis(10));
    }
    return 0;
  }

  private static String spawn(SimPmix tool, int ranks, Directives directives) {
    Program program = program("app", ranks, Directives.NONE);
    Unpacker reply = tool.await(tool.send(new PmixRequest.Spawn(directives, List.of(program))));
    assertThat(reply.status()).isEqualTo(Status.SUCCESS);
    return JobInfo.read(reply).job();
  }

  private static Unpacker cospawn(SimPmix tool, String daemon, Status expected) {
    List<Program> programs =
        List.of(
            program("app", 2, Directives.NONE),
            program(daemon, 1, Directives.NONE.with(PMIX_COSPAWN_APP).with(PMIX_DEBUGGER_DAEMONS)));
    Directives held = Directives.NONE.with(PMIX_DEBUG_STOP_IN_INIT);
    Unpacker reply = tool.await(tool.send(new PmixRequest.Spawn(held, programs)));
    assertThat(reply.status()).isEqualTo(expected);
    return reply;
  }

  private static Program program(String name, int ranks, Directives directives) {
    return new Program(name, List.of(name), List.of(), "", ranks, directives);
  }

  private static void register(SimPmix tool) {
    assertThat(tool.call(EVERY_CODE)).isEqualTo(Status.SUCCESS);
  }

  private static PmixRequest release(Directives details) {
    return new PmixRequest.Notify(PMIX_DEBUGGER_RELEASE, Range.LISTED, details);
  }

  private static Status signal(SimPmix tool, Signal signal, Proc... targets) {
    Directives which = Directives.NONE.with(PMIX_JOB_CTRL_SIGNAL, Value.of(signal.number()));
    return tool.call(new PmixRequest.JobControl(List.of(targets), which));
  }

  private static Unpacker query(SimPmix tool, String job, String... keys) {
    Directives qualifiers = Directives.NONE.with(PMIX_NSPACE, Value.of(job));
    return tool.await(
        tool.send(
            new PmixRequest.Query(
                List.of(new PmixRequest.Query.Question(List.of(keys), qualifiers)))));
  }

  private static Stream<String> hostsIn(Info table) {
    return table.value().asList().stream()
        .map(row -> ((Value.Struct) row).fields().get(1).asString());
  }

  /** The next event about this job. */
  private static Event event(SimPmix tool, String job) {
    Event event = Replies.event(tool.await(Replies.EVENT_TAG));
    return event.details().contains(new Info(PMIX_NSPACE, Value.of(job)))
        ? event
        : event(tool, job);
  }

  /** The next piece of output, after the id of its pull. */
  private static String output(SimPmix tool) {
    Unpacker in = tool.await(IoForwarding.OUTPUT_TAG);
    in.proc();
    in.integer(DataType.IOF_CHANNEL);
    long id = in.integer(DataType.SIZE);
    in.list(DataType.INFO, Info.class);
    return id + ": " + new String(in.single(DataType.BYTES).asBytes(), UTF_8);
  }
}
