package dev.convene.interop.release;

import static dev.convene.interop.fixture.Checkout.INSTALLED;
import static dev.convene.interop.release.OldPrograms.STORED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Builds release 0.1.0 from the Git history. Classes that are compiled against it must run on
 * today's build, and today's build must open what it writes.
 */
@Sandboxed
@Tag("long")
class FirstReleaseTest {
  private static final String COMMIT = "2bc19fac42f8bd21b5a0fe1a8febd034354c2c28";

  /** What an analysis concludes from the logs, which a later one may do better. */
  private static final String CONCLUSIONS = "/(notes|waitedFor)/.*|/ranks/\\d+/\\w*[sS]econds";

  private static Sandbox built;
  private static boolean hasHistory;
  private static Path release;
  private static OldPrograms programs;

  @BeforeAll
  static void build() throws IOException {
    built = new Sandbox();
    // The developer's variables lead to Maven, its repository and the JDK.
    Command shell = built.command().env(System.getenv());
    hasHistory =
        shell.script("git -C \"$1\" cat-file -e $2").with(Checkout.ROOT, COMMIT).run().status()
            == 0;
    if (!hasHistory) {
      return;
    }
    shell
        .script(
            "set -eo pipefail; git -C \"$1\" archive --prefix=old/ $2 | tar x; old/scripts/build")
        .with(Checkout.ROOT, COMMIT)
        .limit(Duration.ofMinutes(20))
        .run()
        .expect(0);
    release = built.file("old/target/convene");
    List<Path> more = new ArrayList<>(List.of(OldPrograms.FOLDER.resolve("ListsEveryPart.java")));
    try (Stream<Path> examples = Files.list(built.file("old/examples"))) {
      examples.filter(file -> file.toString().endsWith(".java")).forEach(more::add);
    }
    programs = OldPrograms.compile(built, release, more.toArray(Path[]::new));
  }

  /** Only a test that is left out by itself is named at the end of the check. */
  @BeforeEach
  void requireHistory() {
    assumeTrue(hasHistory, "this checkout has no Git history back to release 0.1.0");
  }

  @AfterAll
  static void remove() {
    built.close();
  }

  @Test
  void allThatItExportsStillLinks() throws Exception {
    Set<String> old = Linkage.of(release);
    Set<String> today = Linkage.of(INSTALLED);

    assertThat(old).hasSizeGreaterThan(2000);
    assertThat(old.stream().filter(fact -> !today.contains(fact))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UsesBuffer", "UsesPmix", "UsesComm", "UsesPool", "ListsEveryPart"})
  void itsClassesPrintTheSameOnBoth(String name, Sandbox sandbox) throws IOException {
    programs.assertRuns(name, sandbox, release);
    programs.assertRuns(name, sandbox, INSTALLED);
  }

  @Test
  void itsPluginIsTakenByTheCommand(Sandbox sandbox) {
    Command job = sandbox.convene("-n 2 -x A=b --plugin").with(programs.plugin());

    assertThat(job.with("printenv", "STAMP", "CONVENE_SIZE").run().expect(0).lines())
        .containsExactlyInAnyOrder("stamp-b", "2", "stamp-b", "2");
  }

  /** Spawn finds itself by its source file, and PingPong prints a time. */
  @ParameterizedTest
  @CsvSource({
    "Buffers, 2",
    "Exchange, 3",
    "Heat, 2",
    "Pi, 3",
    "Embed, 1",
    "Spawn, 1",
    "PingPong, 2"
  })
  void itsExamplesRunAsClassesAndAsSources(String name, int ranks, Sandbox sandbox) {
    String source = built.file("old/examples/" + name + ".java").toString();
    Object[] arguments = name.equals("PingPong") ? new Object[] {8} : new Object[0];
    List<List<String>> outputs = new ArrayList<>();
    for (Command job :
        List.of(
            programs.ranks(ranks, source, sandbox, release),
            programs.ranks(ranks, source, sandbox, INSTALLED),
            programs.ranks(ranks, name.equals("Spawn") ? source : name, sandbox, INSTALLED))) {
      Stream<String> lines = job.with(arguments).run().expect(0).lines().stream();
      outputs.add(
          lines
              .map(line -> name.equals("PingPong") ? line.replaceFirst("[\\d.]+$", "") : line)
              .sorted()
              .toList());
    }

    assertThat(outputs.getFirst()).isNotEmpty();
    assertThat(outputs).containsOnly(outputs.getFirst());
  }

  @Test
  void itWritesTheStoredSamples(Sandbox sandbox) throws IOException {
    programs.alone("UsesBuffer", sandbox, release).with(".", "write").run().expect(0);
    programs.ranks(2, "UsesPmix", sandbox, release).with(".", "write").run().expect(0);
    sandbox.touch("fails");
    old(sandbox).with("batch", "--log", "batch.jsonl", STORED.resolve("jobs")).run().expect(1);

    for (String name : List.of("described.hex", "plain.hex", "export.hex")) {
      assertThat(sandbox.file(name)).hasSameTextualContentAs(STORED.resolve(name));
    }
    assertThat(withoutTimes(sandbox.file("batch.jsonl")))
        .containsExactlyInAnyOrderElementsOf(withoutTimes(STORED.resolve("batch.jsonl")));
  }

  @Test
  void itsTracesOfCAndJvmRanksGiveTheSameSummary(Sandbox sandbox) throws IOException {
    Command traced = old(sandbox).with("--oversubscribe", "--trace");
    traced.with("c", "-n", 4, Mpi.MPICH_5.compile("pattern")).run().expect(0);
    traced.with("jvm", "-n", 3, "-cp", programs.classes(), "UsesComm").run().expect(0);

    assertSameSummary("c", sandbox);
    assertSameSummary("jvm", sandbox);
  }

  @ParameterizedTest
  @ValueSource(strings = {"pattern", "jvm", "spawn", "variety", "polls", "stuck"})
  void itReadsTheStoredTracesAsTodaysBuildDoes(String job, Sandbox sandbox) throws IOException {
    Path logs = Files.createDirectories(sandbox.file("t/logs"));
    Path stored = Checkout.ROOT.resolve("trace/src/test/resources/dev/convene/trace/version1.zip");
    try (FileSystem zip = FileSystems.newFileSystem(stored);
        Stream<Path> files = Files.list(zip.getPath(job, "logs"))) {
      for (Path file : files.toList()) {
        Files.copy(file, logs.resolve(file.getFileName().toString()));
      }
    }
    old(sandbox).with("trace", "t").run().expect(0);

    assertSameSummary("t", sandbox);
  }

  /** Today's summary may have more fields than the one that the folder has. */
  private static void assertSameSummary(String folder, Sandbox sandbox) throws IOException {
    Path summary = sandbox.file(folder + "/summary.json");
    Map<String, JsonNode> old = leaves(summary);
    old.keySet().removeIf(path -> path.matches(CONCLUSIONS));
    Files.delete(summary);

    sandbox.convene("trace " + folder).run().expect(0);

    assertThat(old).containsKey("/calls/0/count");
    assertThat(leaves(summary)).containsAllEntriesOf(old);
  }

  private static Map<String, JsonNode> leaves(Path file) throws IOException {
    Map<String, JsonNode> leaves = new TreeMap<>();
    addLeaves("", new ObjectMapper().readTree(file.toFile()), leaves);
    return leaves;
  }

  private static void addLeaves(String path, JsonNode value, Map<String, JsonNode> leaves) {
    if (value.isValueNode()) {
      leaves.put(path, value);
    }
    for (int i = 0; value.isArray() && i < value.size(); i++) {
      addLeaves(path + "/" + i, value.get(i), leaves);
    }
    for (var field : value.properties()) {
      addLeaves(path + "/" + field.getKey(), field.getValue(), leaves);
    }
  }

  /** A failure's message has the host's name. */
  private static List<String> withoutTimes(Path log) throws IOException {
    return Files.readAllLines(log).stream()
        .map(line -> line.replaceAll("\"(seconds|time|message)\":[^,}]*", "$1"))
        .toList();
  }

  private static Command old(Sandbox sandbox) {
    return sandbox.command(release.resolve("bin/convene"));
  }
}
