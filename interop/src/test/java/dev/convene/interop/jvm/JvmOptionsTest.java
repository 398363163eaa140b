package dev.convene.interop.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.comm.Communicator;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JVM that ranks get: its AOT cache, its options, and another JDK. */
@Sandboxed
class JvmOptionsTest {
  private static final String LOG = " --jvm-option -Xlog:class+load:file=loaded";
  private static final String CACHED = "dev.convene.comm.Communicator source: shared objects file";
  private static final String DEFAULT_CDS = "java.lang.Object source: shared objects file";

  /** Prints the size of its world and a property. */
  public static final class Size {
    private Size() {}

    public static void main(String[] arguments) {
      try (Communicator world = Communicator.world()) {
        System.out.println(world.size() + " " + System.getProperty("word", "-"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-Xmx1g", "-Xmx31g", "-Xmx32g", "-XX:+UseParallelGC"})
  void aJarStartsFromTheCache(String option, Sandbox sandbox) {
    runSilently(sandbox.convene("-n 1 --jvm-option " + option + LOG));

    assertThat(sandbox.file("loaded")).content().contains(CACHED);
  }

  @Test
  void aSourceFileHasTheCompilerInItsCache(Sandbox sandbox) {
    sandbox.write("App.java", "void main() {}");

    sandbox.convene("-n 1 -cp lib" + LOG + " App.java").run().expect(0);

    assertThat(sandbox.file("loaded"))
        .content()
        .contains(CACHED, "com.sun.tools.javac.jvm.Gen source: shared objects file");
  }

  @Test
  void anOptionThatRulesOutTheCacheKeepsTheJdksArchive(Sandbox sandbox) {
    runSilently(
        sandbox.convene("-n 1 --jvm-option --add-opens=java.base/java.lang=ALL-UNNAMED" + LOG));

    assertThat(sandbox.file("loaded")).content().contains(DEFAULT_CDS).doesNotContain(CACHED);
  }

  /** A JVM refuses a cache whose jars have other times than they had. */
  @ParameterizedTest
  @Tag("long")
  @CsvSource({"-a, " + CACHED, "-r, " + DEFAULT_CDS})
  void aCopyOfTheInstallationHasTheBestArchiveThatItCanUse(
      String how, String line, Sandbox sandbox) {
    sandbox.command("cp", how, Checkout.INSTALLED, "a copy").run().expect(0);

    runSilently(sandbox.command("a copy/bin/convene").with((Object[]) ("-n 1" + LOG).split(" ")));

    assertThat(sandbox.file("loaded")).content().contains(line);
  }

  @Test
  void anotherJdkRunsTheRanksWithTheOptions(Sandbox sandbox) {
    sandbox.writeProgram("jdk/bin/java", "#!/bin/sh\nexec \"$REAL\" -Dword=other \"$@\"\n");
    Command other =
        sandbox
            .convene("-n 2 --java jdk")
            .env("REAL", Path.of(System.getProperty("java.home"), "bin/java"));

    assertThat(other.with(Programs.jar(Size.class)).run().expect(0).lines())
        .containsExactly("2 other", "2 other");
    assertThat(
            other
                .with("--jvm-option", "-Dword=a 'b'", Programs.jar(Size.class))
                .run()
                .expect(0)
                .lines())
        .containsExactly("2 a 'b'", "2 a 'b'");
  }

  /** The scripts stand in for JDKs, and print what their {@code java -fullversion} does. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      openjdk full version "17.0.15+6" | needs Java 25 or later
      java full version "1.8.0_452-b09" | is 1.8.0_452-b09
      no such option                    | gives no version
      """)
  void anOldJdkIsRefused(String version, String error, Sandbox sandbox) {
    sandbox.write("java", "#!/bin/sh\necho '" + version + "' >&2\n");

    Outcome job =
        sandbox.shell("chmod +x java; touch app.jar; convene -n 2 --java java app.jar").run();

    assertThat(job.expect(125).stderr()).containsOnlyOnce(error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --java /usr -n 1 true                              | --java is for a .java file
      --dry-run --jvm-option -ea -n 1 true               | --jvm-option is for a .java file
      --debug-rank 1 -n 1 a.jar : -n 1 true              | --debug-rank 1 is for a .java file
      --debug-rank 2 -n 2 a.jar                          | names rank 2, but the job has only
      --debug-rank 0:5005 --debug-rank 1:5005 -n 2 a.jar | to both rank 0 and rank 1
      --debug-rank 0 --watchdog 60 -n 1 a.jar            | a breakpoint for a hang
      """)
  void anOptionThatCannotActIsRefused(String line, String error, Sandbox sandbox) {
    assertThat(sandbox.convene(line).run().expect(125).stderr()).contains(error);
  }

  private static void runSilently(Command convene) {
    Outcome job = convene.with(Programs.jar(Size.class)).run().expect(0);
    assertThat(job.stdout() + job.stderr()).isEqualTo("1 -\n");
  }
}
