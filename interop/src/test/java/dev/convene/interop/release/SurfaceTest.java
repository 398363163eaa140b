package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * The public API, options and JSON fields are recorded in {@code src/test/surface}, and must stay.
 * {@code -Dsurface.record} adds new lines to the records. Nothing removes a line.
 */
@Sandboxed
class SurfaceTest {
  static final List<String> MODULES = List.of("buffer", "pmix", "comm", "mpi", "runtime");

  /** JSON whose shape depends on the machine or on timing. */
  private static final Pattern VARYING =
      Pattern.compile(".*\\.(variables|disks|notes|waitedFor|branches)");

  @ParameterizedTest
  @FieldSource("MODULES")
  void javaApi(String module) throws IOException {
    List<Class<?>> classes = Api.classes(module);
    assertRecorded(
        module,
        classes.stream().flatMap(Api::declarations).map(SurfaceTest::withoutPackages),
        classes.stream().flatMap(Api::inherited).map(SurfaceTest::withoutPackages).toList());
  }

  @Test
  void javaApiNamesNoHiddenType() {
    List<Class<?>> all = MODULES.stream().flatMap(module -> Api.classes(module).stream()).toList();
    Pattern ours = Pattern.compile("dev\\.convene(\\.[\\w$]+)+");
    assertThat(
            all.stream()
                .flatMap(Api::declarations)
                .flatMap(line -> ours.matcher(line).results().map(MatchResult::group))
                .distinct())
        .isSubsetOf(all.stream().map(Class::getName).toList());
  }

  @Test
  void flags(Sandbox sandbox) throws IOException {
    Pattern names = Pattern.compile("(?m)^ +(-[\\w-]+(, -[\\w-]+)*)");
    assertRecorded(
        "flags",
        Stream.of("run", "trace", "buffer")
            .flatMap(
                command ->
                    names
                        .matcher(sandbox.convene(command + " --help").run().expect(0).stdout())
                        .results()
                        .flatMap(line -> Stream.of(line.group(1).split(", ", -1)))
                        .map(flag -> command + " " + flag)));
  }

  /** Each field with its type. The trace is of a job that hangs, so that it has open calls. */
  @Test
  void jsonFields(Sandbox sandbox) throws IOException {
    Peers.debian("/usr/bin/eu-stack");
    Map<String, String> texts = new HashMap<>();
    sandbox.write(
        "gpu.xml",
        """
        <topology version="2.0"><object type="Machine" cpuset="0x1">
        <object type="NUMANode" os_index="0" cpuset="0x1" local_memory="1073741824"/>
        <object type="PU" cpuset="0x1"/>
        <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0207 [15b3:101b] [15b3:0006] 00"/>
        <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0302 [10de:1db5] [10de:1249] a1"/>
        </object></topology>
        """);
    texts.put(
        "topology",
        sandbox
            .convene("topology --json --topology gpu.xml --gpus-per-rank 1")
            .run()
            .expect(0)
            .stdout());
    sandbox.write("convene/defaults", "--grace 5\n");
    texts.put(
        "plan",
        sandbox
            .convene(
                "--dry-run --json --bind-to core -x A=1 -n 1 --gpus-per-rank 1 --topology gpu.xml --stage-program true")
            .env("XDG_CONFIG_HOME", sandbox.directory())
            .run()
            .expect(0)
            .stdout());
    texts.put(
        "run",
        sandbox
            .convene("--json --timestamp-output -n 1")
            .script("echo a; printf '\\377'; exit 3")
            .run()
            .expect(3)
            .stdout());
    sandbox.write("jobs", "-n 1 --name n{A} false\n");
    sandbox.convene("batch --each A=1 --log log --output-dir out jobs").run().expect(1);
    texts.put("batch", Files.readString(sandbox.file("log")));

    sandbox.convene("pool start p -H localhost:2").run().expect(0);
    Running job =
        sandbox
            .convene("--pool p --name n --trace t -n 2")
            .with(Mpi.MPICH_5.compile("missed"))
            .start()
            .awaitLines(2);
    Command why = sandbox.convene("why p");
    Await.until("a rank in the last barrier", () -> why.run().stdout().contains("missed.c:16"));
    for (String command : List.of("ps", "ps p", "why", "why --full", "top", "pool status")) {
      texts.put(
          command.replace(" p", " JOB"),
          sandbox.convene(command + " --json").run().expect(0).stdout());
    }
    job.signal("TERM").finish().expect(143);
    sandbox.convene("pool stop p").run().expect(0);
    texts.put("pool log", sandbox.convene("pool log p --json").run().expect(0).stdout());
    texts.put("summary", Files.readString(sandbox.file("t/summary.json")));

    List<String> fields = new ArrayList<>();
    for (var text : texts.entrySet()) {
      for (JsonNode value :
          new ObjectMapper()
              .readerFor(JsonNode.class)
              .<JsonNode>readValues(text.getValue())
              .readAll()) {
        addFields(text.getKey() + " ", value, fields);
      }
    }
    assertRecorded("json", fields.stream());
  }

  /** No two exported classes of a module share a name. */
  private static String withoutPackages(String line) {
    return line.replaceAll("(?<!^)\\b(java|dev\\.convene)(\\.[a-z]+)+\\.", "");
  }

  private static void addFields(String path, JsonNode value, List<String> fields) {
    if (VARYING.matcher(path).matches()) {
      return;
    } else if (value.isValueNode()) {
      fields.add(path + " " + value.getNodeType().name().toLowerCase(Locale.ROOT));
    } else if (value.isArray()) {
      value.forEach(item -> addFields(path + "[]", item, fields));
    } else {
      value
          .properties()
          .forEach(field -> addFields(path + "." + field.getKey(), field.getValue(), fields));
    }
  }

  private static void assertRecorded(String name, Stream<String> lines) throws IOException {
    assertRecorded(name, lines, List.of());
  }

  /** An {@code implied} line keeps a promise, but need not be recorded. */
  private static void assertRecorded(String name, Stream<String> lines, List<String> implied)
      throws IOException {
    Path file = Checkout.PROGRAMS.resolve("surface/" + name + ".txt");
    Set<String> today = new TreeSet<>(lines.toList());
    Set<String> recorded = new TreeSet<>(Files.readAllLines(file));
    if (Boolean.getBoolean("surface.record")) {
      recorded.addAll(today);
      Files.write(file, recorded);
    }
    assertThat(recorded.stream().filter(line -> !today.contains(line) && !implied.contains(line)))
        .as("promises that would be broken")
        .isEmpty();
    assertThat(today.stream().filter(line -> !recorded.contains(line)))
        .as("new promises: hide them, or run this test with -Dsurface.record")
        .isEmpty();
  }
}
