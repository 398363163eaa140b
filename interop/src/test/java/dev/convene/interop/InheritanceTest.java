package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank gets the caller's arguments and environment byte for byte, and nothing of the JVM's. */
@Sandboxed
class InheritanceTest {
  /** Every byte but NUL, then valid UTF-8, then a newline that a shell would drop. */
  private static final String BYTES =
      """
      printf -v escapes '\\\\x%02x' {1..255}
      printf -v bytes "$escapes"' gr\\xc3\\xb6\\xc3\\x9fe \\xf0\\x9f\\x99\\x82\\n'
      printf %s "$bytes" >sent
      """;

  @Test
  void argumentsAfterTheProgramAreItsOwn(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1 printf [%s]")
            .with("--", "--mca", "k", "v", "-n", "", "p  q", "@file", "*", "--help")
            .run()
            .expect(0);

    assertThat(job.stdout()).isEqualTo("[--][--mca][k][v][-n][][p  q][@file][*][--help]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"C", "C.UTF-8", "xx_XX.ISO-8859-15"})
  void bytesArriveInAnyLocale(String locale, Sandbox sandbox) {
    sandbox
        .shell(
            BYTES
                + """
                env LC_ALL="$1" VALUE="$bytes" convene -n 1 sh -c \\
                  'printf %s "$1" >argument; printf %s "$VALUE" >variable' sh "$bytes"
                """)
        .with(locale)
        .run()
        .expect(0);

    assertThat(sandbox.file("sent")).hasSize(269);
    assertThat(sandbox.file("argument")).hasSameBinaryContentAs(sandbox.file("sent"));
    assertThat(sandbox.file("variable")).hasSameBinaryContentAs(sandbox.file("sent"));
  }

  @Test
  void programAndDirectoryMayHaveNamesThatAreNotText(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell(
                """
                folder=$'caf\\xe9 \\xff'
                trap 'rm -r ../"$folder"' EXIT
                mkdir "$folder" && cd "$folder"
                cp /bin/cat $'\\xfe'
                echo found >note
                LC_ALL=C convene -n 1 ./$'\\xfe' note
                """)
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactly("found");
  }

  @Test
  void variablesThatAJvmOrAShellWouldActOnAreOnlyPassedOn(Sandbox sandbox) {
    Map<String, String> variables =
        Map.of(
            "JAVA_TOOL_OPTIONS", "-XX:+UseG1GC",
            "_JAVA_OPTIONS", "-Xmx1k",
            "JDK_JAVA_OPTIONS", "--no-such-option",
            "LD_LIBRARY_PATH", "/opt/mpi/lib",
            "LC_ALL", "C",
            "IFS", "x",
            "BASH_FUNC_module%%", "() { echo loaded; }",
            "a.b-c", "",
            "LARGE", "x".repeat(100_000));
    List<String> own = sandbox.command("env").env(variables).run().expect(0).lines();

    Outcome job = sandbox.convene("-n 1 env").env(variables).run().expect(0);

    assertThat(job.stderr()).isEmpty();
    assertThat(job.lines())
        .filteredOn(
            line -> own.contains(line) || !line.matches("(PMIX?|OMPI|MPIR?|UCX|CONVENE)_.*"))
        .containsExactlyInAnyOrderElementsOf(own);
  }

  @Test
  void ranksHaveNoneOfConvenesFilesOpen(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2").script("readlink /proc/$$/fd/*; exit 0").run().expect(0);

    assertThat(job.lines()).isNotEmpty().allMatch(file -> file.matches("pipe:.*|/dev/null"));
  }
}
