package mpi;

import dev.convene.comm.Communicator;
import dev.convene.pmix.data.Keys;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the launcher says of this job: the predefined attributes, and {@code MPI.INFO_ENV}. */
final class JobFacts {
  private static final List<String> THREAD_LEVELS =
      List.of("SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE");

  private JobFacts() {}

  /** The value of a predefined attribute, or null for any other key. */
  static @Nullable Integer attribute(int key) {
    return switch (key) {
      case MPI.TAG_UB -> Integer.MAX_VALUE;
      case MPI.HOST -> MPI.PROC_NULL;
      case MPI.IO -> MPI.ANY_SOURCE;
      case MPI.WTIME_IS_GLOBAL -> 0;
      case MPI.APPNUM -> programOf(Communicator.world().rank());
      case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
      case MPI.UNIVERSE_SIZE ->
          Communicator.pmix().map(pmix -> pmix.get(Keys.UNIVERSE_SIZE)).orElse(1);
      default -> null;
    };
  }

  static Map<String, String> environment() {
    Communicator world = Communicator.world();
    int[] programs = IntStream.range(0, world.size()).map(JobFacts::programOf).toArray();
    int[] sizes = new int[programs[programs.length - 1] + 1];
    StringJoiner firstRanks = new StringJoiner(" ");
    for (int rank = 0; rank < programs.length; rank++) {
      if (sizes[programs[rank]]++ == 0) {
        firstRanks.add(String.valueOf(rank));
      }
    }
    String[] command = System.getProperty("sun.java.command", "java").split(" ", 2);
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("command", command[0]);
    if (command.length > 1) {
      facts.put("argv", command[1]);
    }
    facts.put("maxprocs", String.valueOf(sizes[programs[world.rank()]]));
    facts.put("host", world.host());
    facts.put("arch", System.getProperty("os.arch"));
    facts.put("wdir", System.getProperty("user.dir"));
    facts.put("thread_level", "MPI_THREAD_" + THREAD_LEVELS.get(Lifecycle.threadLevel()));
    // Open MPI's own keys describe the programs of the job.
    facts.put("ompi_num_apps", String.valueOf(sizes.length));
    facts.put("ompi_first_rank", firstRanks.toString());
    facts.put(
        "ompi_np", Arrays.stream(sizes).mapToObj(String::valueOf).collect(Collectors.joining(" ")));
    return facts;
  }

  private static int programOf(int rank) {
    return Communicator.pmix().map(pmix -> pmix.get(pmix.peer(rank), Keys.APP_NUMBER)).orElse(0);
  }
}
