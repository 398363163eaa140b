import dev.convene.runtime.job.*;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Names every component of the records that have gained one since, and every case of the enums and
 * the sealed type that have gained one. So its classes must run, but its source no longer compiles.
 */
public class ListsEveryPart {
  public static void main(String[] arguments) throws JobException {
    JobSpec spec = JobSpec.of("x").ranks(2);
    if (spec
        instanceof
        JobSpec(
            var apps,
            Layout(var _, var ranking, var _, var _, var _, var _, var _, var universe),
            var _,
            var _,
            var _,
            var _,
            var harvest)) {
      IO.println(List.of(apps.getFirst().ranks(), ranking, universe, harvest));
    }
    spec.features().forEach(feature -> IO.println(feature + " " + kind(feature)));
    if (HostEntry.of("a").slots(2)
        instanceof HostEntry(var name, var _, var slots, var _, var binding)) {
      IO.println(List.of(name, slots, binding));
    }
    if (JobResult.of(new Failure.Unable("no"))
        instanceof JobResult(Optional<Failure> failure, var _, boolean abandoned)) {
      IO.println(List.of(failure.orElseThrow().message(), abandoned));
    }
    if (Access.DEFAULT
        instanceof
        Access(var engine, var _, var _, var _, var _, var _, var _, var _, var plugins)) {
      IO.println(
          switch (engine) {
            case SSH -> "ssh " + plugins;
            case SLURM -> "srun";
          });
    }
    IO.println(kind(Layout.DEFAULT.binding()));
    for (String text : List.of("none", "core", "user:0,1", "rr")) {
      IO.println(kind(new LayoutBuilder().bindTo(text).build().binding()));
    }
    IO.println(Stream.of(Feature.HINTS, Feature.DAEMONS).map(Feature::ordinal).toList());
  }

  static String kind(Binding binding) {
    return switch (binding) {
      case Binding.Implied() -> "implied";
      case Binding.Unbound() -> "unbound";
      case Binding.ToParts(Level level, int _, boolean _) -> level.name();
      case Binding.Listed(List<CpuSet> sets) -> "listed " + sets.size();
    };
  }

  static String kind(Feature feature) {
    return switch (feature) {
      case HINTS, KEEP_GOING, FAULT_TOLERANT, TORCH_ENV, DAEMONS -> "runs";
      case HOLD_AT_EXEC, HOLD_IN_INIT -> "holds";
      case STATS, REPORT_BINDINGS -> "reports";
    };
  }
}
