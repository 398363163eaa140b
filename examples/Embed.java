import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.pool.Pool;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A parameter sweep from Java: pi by the midpoint rule, with more and more steps.
 *
 * <pre>
 * java --enable-native-access=ALL-UNNAMED -cp 'target/convene/lib/*' examples/Embed.java [POOL]
 * </pre>
 */
public final class Embed {
  private static final String SOLVER =
      """
      BEGIN {
        if (steps < 1) { print "there must be a step" > "/dev/stderr"; exit 2 }
        for (i = 0.5; i < steps; i++) sum += 4 / (1 + (i / steps) ^ 2)
        printf "%d steps: %.8f\\n", steps, sum / steps
      }
      """;

  private Embed() {}

  public static void main(String[] arguments) throws Exception {
    try (Pool pool = arguments.length == 0 ? Pool.local() : Pool.connect(arguments[0])) {
      // All jobs are submitted at once, and each starts when it has a slot.
      Map<Integer, Job> sweep = new LinkedHashMap<>();
      for (int steps : new int[] {0, 1, 10, 100, 1000, 10000}) {
        JobSpec spec =
            JobSpec.of("awk", "-v", "steps=" + steps, SOLVER)
                .ranks(1)
                .timeout(Duration.ofMinutes(1));
        sweep.put(steps, pool.submit(spec, output -> System.out.print(output.text())));
      }
      sweep.forEach(
          (steps, job) -> {
            JobResult result = job.await();
            result
                .failure()
                .ifPresent(failure -> System.out.println(steps + " steps: " + failure.message()));
          });
    }
  }
}
