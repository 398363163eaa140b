package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * The Java and Python APIs, the flags, JSON fields, variables and exit statuses are recorded in
 * {@code src/test/surface}, and must stay. {@code -Dsurface.record} adds new lines to the records.
 * Nothing removes a line.
 */
@Sandboxed
class SurfaceTest {
  static final List<String> MODULES = List.of("buffer", "pmix", "comm", "mpi", "runtime");

  /** These pass values between parts of one release, and may change. */
  private static final Set<String> INTERNAL_VARIABLES =
      Set.of(
          "CONVENE_BACKTRACE",
          "CONVENE_COMM_PARENT",
          "CONVENE_TRACE_DIR",
          "CONVENE_TRACE_LIMIT",
          "CONVENE_VARIABLES",
          "CONVENE_VARIABLE_");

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
  void flagsOfEverySubcommand(Sandbox sandbox) throws IOException {
    Pattern subcommands = Pattern.compile("(?m)^  ([a-z][a-z-]*( [a-z]+)?)  ");
    Pattern names = Pattern.compile("(?m)^ +(-[\\w-]+(, -[\\w-]+)*)");
    assertRecorded(
        "flags",
        subcommands
            .matcher(sandbox.convene("--help all").run().expect(0).stdout())
            .results()
            .map(row -> row.group(1))
            .filter(command -> !command.equals("pool"))
            .flatMap(
                command ->
                    names
                        .matcher(sandbox.convene(command + " --help").run().expect(0).stdout())
                        .results()
                        .flatMap(line -> Stream.of(line.group(1).split(", ", -1)))
                        .map(flag -> command + " " + flag)));
  }

  /** A name that the runs do not show for certain is taken from the sources. */
  @Test
  void jsonFields(Sandbox sandbox) throws IOException {
    JsonFields fields = JsonFields.ofEveryCommand(sandbox);
    List<String> written = JsonFields.namesInSources();
    assertRecorded(
        "json",
        Stream.concat(
            fields.lines().stream(),
            written.stream()
                .filter(name -> !fields.has(name))
                .map(name -> "in the sources: " + name)),
        written.stream().map(name -> "in the sources: " + name).toList());
  }

  /** Each variable that the sources name is either recorded and in the manual, or internal. */
  @Test
  void variables(Sandbox sandbox) throws IOException {
    List<String> named =
        Sources.matches("\"(CONVENE_[A-Z_]+)", _ -> true).stream()
            .filter(name -> !INTERNAL_VARIABLES.contains(name))
            .toList();
    sandbox.write("jobs", "-n 1 --watchdog 1h --stage jobs env\n");
    String set =
        sandbox.convene("batch jobs").run().expect(0).stdout()
            + JsonFields.planWithGpu(sandbox, "--iface lo --debug-rank 0 A.java")
                .run()
                .expect(0)
                .stdout();

    assertRecorded(
        "variables",
        named.stream()
            .map(
                name ->
                    Pattern.compile("(?m)^ *" + name + "=").matcher(set).find()
                        ? name + " is set"
                        : name));
    assertThat(
            sandbox
                .command("grep", "-rohw", "CONVENE_[A-Z_]*", Checkout.ROOT.resolve("docs"))
                .run()
                .lines())
        .containsAll(named);
  }

  @Test
  void exitStatuses(Sandbox sandbox) throws IOException {
    assertRecorded("statuses", ExitStatuses.of(sandbox).stream());
  }

  @Test
  void pythonApi(Sandbox sandbox) throws IOException {
    assertRecorded(
        "python",
        sandbox
            .command(Peers.conda("python-tools/bin/python"), "-B")
            .with(Checkout.PROGRAMS.resolve("python/public_names.py"))
            .env("PYTHONPATH", Checkout.ROOT.resolve("python/src"))
            .run()
            .expect(0)
            .lines()
            .stream());
  }

  /** No two exported classes of a module share a name. */
  private static String withoutPackages(String line) {
    return line.replaceAll("(?<!^)\\b(java|dev\\.convene)(\\.[a-z]+)+\\.", "");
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
