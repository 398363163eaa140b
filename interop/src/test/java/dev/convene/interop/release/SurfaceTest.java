package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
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
 * What users build on is recorded in {@code src/test/surface}, and kept for good. {@code
 * -Dsurface.record} adds what is new to the records. Nothing takes a line out of them.
 */
@Sandboxed
class SurfaceTest {
  static final List<String> MODULES = List.of("buffer", "pmix", "comm", "runtime");

  @ParameterizedTest
  @FieldSource("MODULES")
  void javaApi(String module) throws IOException {
    // Packages only lengthen the lines: no two exported classes of a module share a name.
    assertRecorded(
        module,
        Api.classes(module).stream()
            .flatMap(Api::promises)
            .map(line -> line.replaceAll("(?<!^)\\b(java|dev\\.convene)(\\.[a-z]+)+\\.", "")));
  }

  @Test
  void javaApiNamesNoHiddenType() {
    List<Class<?>> all = MODULES.stream().flatMap(module -> Api.classes(module).stream()).toList();
    Pattern ours = Pattern.compile("dev\\.convene(\\.[\\w$]+)+");
    assertThat(
            all.stream()
                .flatMap(Api::promises)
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

  private static void assertRecorded(String name, Stream<String> lines) throws IOException {
    Path file = Checkout.PROGRAMS.resolve("surface/" + name + ".txt");
    Set<String> today = new TreeSet<>(lines.toList());
    Set<String> recorded = new TreeSet<>(Files.readAllLines(file));
    if (Boolean.getBoolean("surface.record")) {
      recorded.addAll(today);
      Files.write(file, recorded);
    }
    assertThat(recorded.stream().filter(line -> !today.contains(line)))
        .as("promises that would be broken")
        .isEmpty();
    assertThat(today.stream().filter(line -> !recorded.contains(line)))
        .as("new promises: hide them, or run this test with -Dsurface.record")
        .isEmpty();
  }
}
