package dev.convene.interop;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Asks Convene and prterun for every key of the Standard. docs/pmix.md must list each difference.
 */
@Sandboxed
class KeysBesidePrrteTest {
  private static final Pattern KEY =
      Pattern.compile("#define\\s+(PMIX_\\w+)\\s+\"(pmix\\.[^\"]+)\"");
  private static final Pattern LISTED = Pattern.compile("`([A-Z0-9_]+)`");

  /** The library answers this itself, by looking for the machine's other servers. */
  private static final String NOT_ASKED = "PMIX_QUERY_AVAIL_SERVERS";

  /** One answer. {@code how} is "query", or whose key a get has asked for. */
  private record Answer(String how, String type, String value) {}

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--map-by node --bind-to none",
        "--map-by core:oversubscribe --bind-to core:overload-allowed"
      })
  void everyDifferenceIsDocumented(String placement, Sandbox sandbox) throws IOException {
    sandbox.write("keys", standardKeys());
    Command prterun = sandbox.command(Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root");
    var theirs = answers(prterun, placement);
    var ours = answers(sandbox.convene("--dialect openmpi5"), placement);

    Set<String> keys = new TreeSet<>(theirs.keySet());
    keys.addAll(ours.keySet());
    List<String> unlisted = new ArrayList<>();
    for (String key : keys) {
      List<Answer> their = theirs.getOrDefault(key, List.of());
      List<Answer> our = ours.getOrDefault(key, List.of());
      if (!their.equals(our) && !listedAs(kindOfDifference(their, our)).contains(key)) {
        unlisted.add(key + ": prterun " + their + ", Convene " + our);
      }
    }
    assertThat(unlisted).isEmpty();
  }

  /** The start of the row of the manual's table that must list such a difference. */
  private static String kindOfDifference(List<Answer> theirs, List<Answer> ours) {
    if (ours.isEmpty() || theirs.isEmpty()) {
      return ours.isEmpty() ? "only PRRTE" : "only Convene";
    }
    return forms(theirs).equals(forms(ours)) ? "the value" : "the form";
  }

  private static List<String> forms(List<Answer> answers) {
    return answers.stream().map(answer -> answer.how() + " " + answer.type()).toList();
  }

  private static Set<String> listedAs(String kind) throws IOException {
    Set<String> keys = new TreeSet<>();
    for (String row : Files.readAllLines(Checkout.ROOT.resolve("docs/pmix.md"))) {
      if (row.startsWith("| " + kind)) {
        String lastCell = row.substring(row.lastIndexOf(" | "));
        LISTED.matcher(lastCell).results().forEach(key -> keys.add("PMIX_" + key.group(1)));
      }
    }
    return keys;
  }

  private static String standardKeys() throws IOException {
    String headers =
        Files.readString(Libpmix.header("pmix_common.h"))
            + Files.readString(Libpmix.header("pmix_deprecated.h"));
    String keys =
        KEY.matcher(headers)
            .results()
            .filter(key -> !key.group(1).equals(NOT_ASKED))
            .map(key -> key.group(1) + " " + key.group(2) + "\n")
            .distinct()
            .collect(joining());
    assertThat(keys.lines()).hasSizeGreaterThan(400);
    return keys;
  }

  private static Map<String, List<Answer>> answers(Command launcher, String placement) {
    Path program = Libpmix.V5.compile("pmix_keys");
    Command job =
        launcher
            .with("-H", "localhost:4")
            .with((Object[]) placement.split(" ", -1))
            .with("-n", 2, "--pset", "first", program, "keys", ":", "-n", 1, program, "keys", "x");
    Map<String, List<Answer>> answers = new TreeMap<>();
    for (String line : job.run().expect(0).lines()) {
      String[] words = line.split(" ", 4);
      answers
          .computeIfAbsent(words[0], _ -> new ArrayList<>())
          .add(new Answer(words[1], words[2], words[3]));
    }
    // libpmix answers a query for a key that it has been given unasked, so only the gets count.
    for (List<Answer> some : answers.values()) {
      if (some.size() > 1) {
        some.removeIf(answer -> answer.how().equals("query"));
      }
    }
    assertThat(answers)
        .containsEntry("PMIX_JOB_SIZE", List.of(new Answer("job", "PMIX_UINT32", "3")))
        .containsEntry("PMIX_NUM_NODES", List.of(new Answer("job", "PMIX_UINT32", "1")));
    return answers;
  }
}
