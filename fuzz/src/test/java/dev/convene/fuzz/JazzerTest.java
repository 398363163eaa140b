package dev.convene.fuzz;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Lets Jazzer search each parser for {@code -Dfuzz.seconds}, or those that {@code -Dfuzz.only}
 * lists. It writes an input that shows a fault among the findings, where {@link ReplayTest} then
 * fails on it. What it has learnt stays in {@code target/corpus} for the next run.
 */
@Tag("long")
public class JazzerTest {
  private static final long SECONDS = Long.getLong("fuzz.seconds", 15);

  /** Jazzer's detectors for what Convene does not have. Each hook slows the loading of classes. */
  private static final String UNUSED_HOOKS =
      Stream.of(
              "ClojureLangHooks",
              "Deserialization",
              "ExpressionLanguageInjection",
              "FilePathTraversal",
              "LdapInjection",
              "NamingContextLookup",
              "ReflectiveCall",
              "ScriptEngineInjection",
              "SqlInjection",
              "TemplateInjection",
              "UnsafeSanitizer",
              "XPathInjection",
              "XmlParserSsrfGuidance")
          .map(name -> "com.code_intelligence.jazzer.sanitizers." + name)
          .collect(joining(":"));

  /** Puts the targets' files in memory. */
  static final class InMemory implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test)
        throws IOException {
      return Files.createTempDirectory(Path.of("/dev/shm"), "fuzz");
    }
  }

  static Stream<NamedTarget> parsers() {
    String only = System.getProperty("fuzz.only");
    return only == null
        ? Stream.of(NamedTarget.values())
        : Stream.of(only.split(",", -1)).map(NamedTarget::valueOf);
  }

  @ParameterizedTest
  @MethodSource("parsers")
  void findsNoFault(NamedTarget named, @TempDir(factory = InMemory.class) Path temporary)
      throws Exception {
    Path corpus = Files.createDirectories(Path.of("target/corpus", named.name()));
    FuzzTarget target = named.target();
    String guides = target.guides().stream().map("dev.convene."::concat).collect(joining(":"));
    for (byte[] seed : target.seeds()) {
      Files.write(corpus.resolve("seed" + Arrays.hashCode(seed)), seed);
    }
    Path log = corpus.resolveSibling(named + ".log");
    Process jazzer =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                // The launcher's own.
                "-Xmx768m",
                "-XX:+UseSerialGC",
                // C2 would take the time of a short run, and gain it back only in a long one.
                "-XX:TieredStopAtLevel=" + (SECONDS < 120 ? 1 : 4),
                "-XX:+EnableDynamicAgentLoading",
                "--enable-native-access=ALL-UNNAMED",
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djava.io.tmpdir=" + temporary,
                "-Dfuzz.scratch=" + temporary,
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + Entry.class.getName(),
                "--target_args=" + named,
                "--instrumentation_includes=" + guides,
                "--custom_hook_includes=" + guides,
                "--disabled_hooks=" + UNUSED_HOOKS,
                "--reproducer_path=" + temporary,
                "-artifact_prefix=" + Files.createDirectories(named.findings()) + "/",
                "-max_total_time=" + SECONDS,
                "-timeout=30",
                "-report_slow_units=30",
                corpus.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(jazzer.waitFor(SECONDS + 300, TimeUnit.SECONDS)).as("ended in time").isTrue();
    } finally {
      jazzer.destroyForcibly();
    }

    List<String> said = Files.readAllLines(log, StandardCharsets.ISO_8859_1);
    List<String> last = said.subList(Math.max(0, said.size() - 60), said.size());
    assertThat(jazzer.exitValue()).as(String.join("\n", last)).isZero();
    assertThat(last).anyMatch(line -> line.matches("Done \\d+ runs.*"));
  }

  /** What Jazzer calls. */
  public static final class Entry {
    private static FuzzTarget target;

    private Entry() {}

    /** The seeds have Jazzer instrument most classes, which takes seconds, before its time runs. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
      target = NamedTarget.valueOf(arguments[0]).target();
      for (byte[] seed : target.seeds()) {
        target.read(seed);
      }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
      target.read(input);
    }
  }
}
