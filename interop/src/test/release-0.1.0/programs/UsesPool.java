import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.job.*;
import dev.convene.runtime.pool.Pool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Runs jobs in a pool of its own, whose launch plugin is in the jar that it is given. */
public class UsesPool {
  public static void main(String[] arguments) throws Exception {
    Access access =
        new Access(
            Access.Engine.SSH,
            List.of("ssh"),
            "convene",
            Optional.of("lo"),
            List.of(),
            4,
            Duration.ofSeconds(50),
            Duration.ofSeconds(50),
            List.of(arguments[0]));
    HostEntry host =
        new HostEntry(
            "localhost",
            Optional.empty(),
            OptionalInt.of(3),
            OptionalInt.empty(),
            Optional.empty());
    try (Pool pool = Pool.open(new Cluster(List.of(host), access), System.getenv(), IO::println)) {
      observed(pool);
      failures(pool);
    }
    try {
      Pool.connect("absent").close();
    } catch (JobException e) {
      IO.println(text(e.failure()));
    }
    values();
  }

  static void observed(Pool pool) {
    App app =
        new App(
            List.of(
                "sh", "-c", "echo $CONVENE_RANK of $CONVENE_SIZE $A $STAMP $(umask) $PWD $(cat)"),
            OptionalInt.of(2),
            Environment.inheriting(System.getenv()).with("A", "a"),
            "/",
            List.of(),
            List.of(),
            Optional.empty());
    Layout layout =
        new Layout(
            Layout.DEFAULT.mapping(),
            Ranking.SLOT,
            new Binding.Unbound(),
            List.of(),
            false,
            Layout.Oversubscription.UNSAID,
            List.of(),
            OptionalInt.of(5));
    JobSpec spec =
        new JobSpec(
            List.of(app),
            layout,
            new Patience(Optional.of(Duration.ofSeconds(50)), Duration.ofSeconds(1), Duration.ZERO),
            new Streams(Stdin.ALL, false, false, Streams.Unfinished.HOLD, Streams.Unfinished.HOLD),
            new Limits(Map.of(Limits.Resource.CORE, 0L), OptionalInt.of(027)),
            Set.of(Feature.KEEP_GOING),
            Optional.empty());
    JobObserver observer =
        new JobObserver() {
          @Override
          public void placed(Placement placement) {
            IO.println(
                "placed "
                    + List.of(
                        placement.size(),
                        placement.hostCount(),
                        placement.universe(),
                        placement.localRankOf(1)));
          }

          @Override
          public void input(Intake intake) {
            intake.offer("typed".getBytes(UTF_8), _ -> intake.offer(new byte[0], _ -> {}));
          }

          @Override
          public void output(Output output, Runnable consumed) {
            if (output instanceof Output(int rank, StreamName stream, byte[] bytes)) {
              IO.print(rank + " " + stream + " " + new String(bytes, UTF_8));
            }
            consumed.run();
          }

          @Override
          public void exited(int rank, Exit exit) {
            IO.println(rank + " exited " + exit.status());
          }
        };
    IO.println(
        "passed "
            + pool.submit(spec, observer)
                .await()
                .equals(new JobResult(Optional.empty(), List.of(), false)));
  }

  static void failures(Pool pool) throws JobException {
    JobSpec sleeps = JobSpec.of("sh", "-c", "echo; exec sleep 50").ranks(1);
    for (JobSpec spec :
        List.of(
            JobSpec.of("sh", "-c", "echo $WHY >&2; exit 3").variable("WHY", "why").ranks(1),
            JobSpec.of("./absent").directory(Path.of("/")).ranks(1),
            JobSpec.of("true").ranks(9),
            sleeps.timeout(Duration.ofMillis(100)))) {
      JobResult result = pool.submit(spec, (Output _) -> {}).result().join();
      IO.println(text(result.failure().orElseThrow()) + " " + result.lastWords());
    }
    CompletableFuture<Output> started = new CompletableFuture<>();
    Job job = pool.submit(sleeps, started::complete);
    started.join();
    if (pool.status() instanceof PoolStatus(var hosts, var jobs)
        && hosts.getFirst()
            instanceof PoolStatus.HostStatus(var _, int slots, int busy, boolean lost)) {
      IO.println(
          "status "
              + List.of(slots, busy, lost, jobs.getLast().ranks())
              + switch (jobs.getLast().state()) {
                case WAITING -> " waits";
                case RUNNING, ENDING -> " runs";
              });
    }
    job.cancel(new Failure.Cancelled(Signal.INT), Signal.KILL);
    IO.println(text(job.await().failure().orElseThrow()));
  }

  static void values() throws JobException {
    Layout built =
        new LayoutBuilder()
            .mapBy("ppr:2:package")
            .rankBy("span")
            .bindTo("core")
            .cpus("0-3")
            .build();
    if (built.mapping() instanceof Mapping(var spread, var level, int perPart, int _, int _)
        && built.binding() instanceof Binding.ToParts(Level part, int width, boolean mayShare)) {
      IO.println(
          List.of(spread, level, perPart, part, width, mayShare, built.ranking(), built.cpus()));
    }
    JobSpec spec =
        JobSpec.of("x")
            .oversubscribe()
            .feature(Feature.STATS, true)
            .harvest(new Harvest("a", "b", "c"));
    JobSpec rebuilt =
        new JobSpec(
            spec.apps(),
            spec.layout(),
            spec.patience(),
            spec.streams(),
            spec.limits(),
            spec.features(),
            spec.harvest());
    IO.println(
        rebuilt.equals(spec)
            + " "
            + spec.has(Feature.HINTS)
            + " "
            + spec.layout().oversubscription());
    IO.println(
        List.of(
            Patience.DEFAULT, Streams.DETACHED, Layout.DEFAULT.mapping(), Access.DEFAULT.fanOut()));
    IO.println(
        List.of(
            RankSet.upTo(3).named(), CpuSet.of(List.of(1, 3)).toList(), Exit.bySignal(9).status()));
    IO.println(
        List.of(Failure.CANNOT, Failure.CANNOT_EXECUTE, Failure.NOT_FOUND, Feature.DEBUG_TARGET));
    IO.println(new Seat("a", List.of(new Seat.Spot(OptionalInt.of(1), List.of(0)))));
    IO.println(Stream.of(Signal.values()).map(Signal::number).toList());
  }

  static String text(Failure failure) {
    return failure.status()
        + " "
        + switch (failure) {
          case Failure.Exited(int rank, String _, Exit(int code, int signal)) ->
              List.of(rank, code, signal);
          case Failure.Aborted(int _, String _, int code, String reason) -> code + reason;
          case Failure.Deserted(int _, String _, boolean _, RankSet waiting) -> waiting;
          case Failure.Unfinalized(int rank, String _) -> rank;
          case Failure.Cancelled(Signal signal) -> signal.name();
          case Failure.HostLost(String message) -> message;
          case Failure.OfSpawned(int _, Failure cause) -> text(cause);
          case Failure.TimedOut(Duration limit) -> limit;
          case Failure.Unable(int _, String _) -> "unable";
        };
  }
}
