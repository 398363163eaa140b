package dev.convene.interop.release;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Platforms;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The archive and libraries that {@code mvn install} builds from a fresh clone, as users use them.
 */
@Sandboxed
@Tag("long")
class ArchiveTest {
  /** Maven, with a copy of the developer's local repository that lacks only Convene. */
  private static final String MAVEN =
      """
      . "$1/scripts/toolchain.sh"; require_toolchain
      mkdir -p "$2"
      find ~/.m2/repository -mindepth 1 -maxdepth 1 ! -name dev -exec ln -sfn {} "$2" ';'
      maven --quiet -Dmaven.repo.local="$2" "${@:3}"
      """;

  @Test
  void theArchiveRunsAnywhereAndTheLibrariesCanBeBuiltOn(Sandbox sandbox) {
    sandbox.command("git", "clone", "-q", "file://" + Checkout.ROOT, "clone").run().expect(0);
    maven(sandbox, "-f", "clone", "-DskipTests", "install");
    sandbox
        .shell(
            """
            mkdir 'a place'
            tar -C 'a place' --strip-components=1 -xf clone/target/convene-*-linux-"$(uname -m)".tar.gz
            ln -s 'a place/bin/convene' link
            """)
        .run()
        .expect(0);

    librariesAreInstalled(sandbox);
    anotherProjectBuildsAndRuns(sandbox);
    noArchiveIsMadeThatNeedsANewerGlibc(sandbox);
    sandbox.command("rm", "-r", "clone").run().expect(0);
    itRunsOverSsh(sandbox);
    itRunsForAnotherUser(sandbox);
    itsAotCacheSurvivesTheMove(sandbox);
    itsRanksHaveTheirCacheAndTheToolsOfDevelopers(sandbox);
    assertThat(sandbox.command("man", "--warnings", "-l", "a place/share/man/man1/convene.1").run())
        .satisfies(page -> assertThat(page.stderr()).isEmpty())
        .satisfies(page -> assertThat(page.stdout()).contains("--tag-output", "EXIT STATUS"));

    assertThat(sandbox.file("a place/share/bash-completion/completions/convene"))
        .hasContent(sandbox.command("./link", "completion", "bash").run().expect(0).stdout());
    assertThat(sandbox.file("a place/share/zsh/site-functions/_convene"))
        .hasContent(sandbox.command("./link", "completion", "zsh").run().expect(0).stdout());
    sandbox.command("./link", "install-mpirun", "--dialect", "mpich", "stand-ins").run().expect(0);
    Host.assertHellos(
        sandbox.command("stand-ins/mpiexec", "-n", 2, Mpi.MPICH_5.compile("hello")).run().expect(0),
        2);
    // The JVM starts from a path that is not ASCII only if the entry point finds a UTF-8 locale.
    sandbox.shell("mv 'a place' $'caf\\303\\251'; ln -s caf* 'a place'").run().expect(0);
    itRunsOnGlibc("2.17", "en_US.UTF-8", sandbox);
    itRunsOnGlibc("2.28", "C.UTF-8", sandbox);
  }

  private static void librariesAreInstalled(Sandbox sandbox) {
    for (String module : List.of("buffer", "pmix", "comm", "runtime")) {
      Outcome listed =
          sandbox
              .shell(
                  "for jar in repository/dev/convene/convene-$1/*/*-{sources,javadoc}.jar; do grep -ac \"dev/convene/$1/\" \"$jar\"; done")
              .with(module)
              .run();
      assertThat(listed.expect(0).lines()).hasSize(2);
    }
  }

  /** The project is the one that the manual shows. */
  private static void anotherProjectBuildsAndRuns(Sandbox sandbox) {
    String manual = unchecked(() -> Files.readString(Checkout.ROOT.resolve("docs/java.md")));
    sandbox.write("app/pom.xml", firstBlock(manual, "xml"));
    sandbox.write("app/src/main/java/Main.java", firstBlock(manual, "java", "class Main"));
    maven(sandbox, "-f", "app", "package");

    assertThat(sandbox.command("./link", "-n", 2, "app/target/app.jar").run().expect(0).lines())
        .hasSize(2)
        .allMatch(line -> line.contains("of 2"));
  }

  /** The build takes every JNI library of the runtime's module, so the test adds one there. */
  private static void noArchiveIsMadeThatNeedsANewerGlibc(Sandbox sandbox) {
    GlibcVersionsTest.compileLibraryForGlibc225(
        sandbox, "clone/runtime/target/classes/dev/convene/runtime/os/libconvene-new.so");

    Outcome build =
        sandbox
            .shell(". clone/scripts/toolchain.sh; find_jdk; clone/dist/archive refused")
            .env(System.getenv())
            .limit(Duration.ofMinutes(10))
            .run()
            .expect(1);

    assertThat(build.stderr()).contains("libconvene-new.so needs glibc 2.25", "made no archive");
    assertThat(sandbox.file("clone/target")).isDirectoryNotContaining("glob:**refused*");
  }

  /** Each of these systems has one locale, and no Bash. */
  private static void itRunsOnGlibc(String version, String locale, Sandbox sandbox) {
    Command job = Platforms.onGlibc(version, sandbox).with("./link", "-n", 2);

    String report = "echo $PMI_RANK of $PMI_SIZE on $(getconf GNU_LIBC_VERSION)";
    assertThat(job.with("sh", "-c", report).run().expect(0).lines())
        .containsExactlyInAnyOrder("0 of 2 on glibc " + version, "1 of 2 on glibc " + version);
    String example = "a place/share/doc/convene/examples/Exchange.java";
    Outcome java = job.env("LANG", locale).with(example).run().expect(0);
    assertThat(java.lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on " + Host.NAME + " saw g1 l1; rank 2: not found",
            "rank 1 of 2 on " + Host.NAME + " saw g0 l0; rank 2: not found");
    assertThat(java.stderr()).isEmpty();

    // The old systems have no addr2line, so the three frames of the thread stay offsets.
    sandbox
        .shell(
            ". \"$1\"; require_c_compiler; \"${c_command[@]}\" -U_GNU_SOURCE -O0 \"$2\" -ldl -o crash")
        .with(
            Checkout.ROOT.resolve("scripts/toolchain.sh"), Checkout.PROGRAMS.resolve("c/faults.c"))
        .env("HOME", System.getProperty("user.home"))
        .run()
        .expect(0);
    assertThat(
            job.with("--backtrace", "./crash", "thread-segv", "raises").run().expect(139).stderr())
        .containsPattern("SIGSEGV at address 0x10 .*:\n(convene:   crash\\+0x.*\n){3}");
  }

  private static void itRunsOverSsh(Sandbox sandbox) {
    Command job = Cluster.shared().on("host1", sandbox, "./link", "-H", "host2,host3");
    Cluster.assertHellos(job.with(Mpi.MPICH_5.compile("hello")).run().expect(0), "host2", "host3");
    assertThat(job.with("a place/share/doc/convene/examples/Pi.java").run().expect(0).stdout())
        .contains("3.14159");
  }

  /** That user can write neither to the installation nor to a home directory, and has no Java. */
  private static void itRunsForAnotherUser(Sandbox sandbox) {
    sandbox.command("cp", Mpi.OPEN_MPI_4.compile("hello"), ".").run().expect(0);
    Command convene =
        Host.asNobody(sandbox).with("env", "HOME=/nonexistent", "PATH=/nonexistent", "./link");

    Host.assertHellos(convene.with("-n", 2, "./hello").run().expect(0), 2);
    Outcome java = convene.with("-n", 2, "a place/share/doc/convene/examples/Pi.java").run();
    assertThat(java.expect(0).stdout()).contains("3.14159");
    assertThat(java.stderr()).isEmpty();
  }

  /**
   * By default the JVM silently ignores an AOT cache that does not match, so the test requires it.
   */
  private static void itsAotCacheSurvivesTheMove(Sandbox sandbox) {
    sandbox.shell("echo -Xshare:on >>'a place/conf/jvm.options'; ./link -n 1 true").run().expect(0);
  }

  private static void itsRanksHaveTheirCacheAndTheToolsOfDevelopers(Sandbox sandbox) {
    sandbox.write("Empty.java", "void main() {}");
    sandbox.write(
        "Lanes.java",
        "void main() { IO.println(jdk.incubator.vector.IntVector.SPECIES_128.length()); }");
    String script =
        """
        ./link -n 1 --jvm-option -Xlog:class+load Empty.java | grep -c 'comm.Communicator source: shared'
        ./link -n 1 --jvm-option --add-modules=jdk.incubator.vector Lanes.java
        ./link -n 1 --jvm-option -XX:StartFlightRecording=filename=rank.jfr Empty.java >&2
        'a place/runtime/bin/jfr' summary rank.jfr | grep -c '^ Version'
        ./link -n 1 --jvm-option -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 \\
          Empty.java | grep -c ^Listening
        """;

    assertThat(sandbox.shell(script).run().expect(0).lines()).containsExactly("1", "4", "1", "1");
  }

  private static String firstBlock(String markdown, String language, String... words) {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(markdown)
        .results()
        .map(block -> block.group(1))
        .filter(block -> Stream.of(words).allMatch(block::contains))
        .findFirst()
        .orElseThrow();
  }

  private static void maven(Sandbox sandbox, Object... arguments) {
    sandbox
        .shell(MAVEN)
        .with(Checkout.ROOT, sandbox.file("repository"))
        .with(arguments)
        .env(System.getenv())
        .limit(Duration.ofMinutes(10))
        .run()
        .expect(0);
  }
}
