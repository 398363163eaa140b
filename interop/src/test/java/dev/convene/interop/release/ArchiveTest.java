package dev.convene.interop.release;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Platforms;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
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
  @Test
  void theArchiveRunsAnywhereAndTheLibrariesCanBeBuiltOn(Sandbox sandbox) {
    sandbox
        .shell(
            """
            mkdir 'a place'
            tar -C 'a place' --strip-components=1 -xf "$1"/target/convene-*-linux-"$(uname -m)".tar.gz
            ln -s 'a place/bin/convene' link
            """)
        .with(Release.shared().checkout())
        .run()
        .expect(0);

    librariesAreInstalled(sandbox);
    anotherProjectBuildsAndRuns(sandbox);
    itRunsOverSsh(sandbox);
    itRunsForAnotherUser(sandbox);
    AotCaches.assertUsed(sandbox.command("./link"), "a place", sandbox);
    itsRanksHaveTheToolsOfDevelopers(sandbox);
    itsManualIsForUsers(sandbox);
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
    itRunsAnMpiJobWithNoJdk(sandbox);
  }

  /** That system has only an old glibc, so the program is built for it and brings its MPI. */
  private static void itRunsAnMpiJobWithNoJdk(Sandbox sandbox) {
    String build =
        """
        . "$1"; require_c_compiler
        mkdir mpi
        ldd "$2/bin/mpichversion" | awk -v own="$2" 'index($3, own) == 1 { print $3 }' | xargs cp -t mpi
        "${c_command[@]}" -U_GNU_SOURCE -I"$2/include" "$3" mpi/libmpi.so.12 -Wl,--allow-shlib-undefined -o hello
        """;
    sandbox
        .shell(build)
        .with(Checkout.ROOT.resolve("scripts/toolchain.sh"), Peers.conda("mpich5"))
        .with(Checkout.PROGRAMS.resolve("c/hello.c"))
        .env("HOME", System.getProperty("user.home"))
        .run()
        .expect(0);
    Command job = Platforms.onGlibc("2.28", sandbox).with("./link", "-n", 2);

    Host.assertHellos(job.with("-x", "LD_LIBRARY_PATH=mpi", "./hello").run().expect(0), 2);
  }

  private static void librariesAreInstalled(Sandbox sandbox) {
    for (String module : List.of("buffer", "pmix", "comm", "runtime")) {
      Outcome listed =
          sandbox
              .shell(
                  "for jar in \"$2\"/dev/convene/convene-$1/*/*-{sources,javadoc}.jar; do grep -ac \"dev/convene/$1/\" \"$jar\"; done")
              .with(module, Release.shared().repository())
              .run();
      assertThat(listed.expect(0).lines()).hasSize(2);
    }
  }

  /** The project is the one that the manual shows. */
  private static void anotherProjectBuildsAndRuns(Sandbox sandbox) {
    String manual = unchecked(() -> Files.readString(Checkout.ROOT.resolve("docs/java.md")));
    sandbox.write("app/pom.xml", firstBlock(manual, "xml"));
    sandbox.write("app/src/main/java/Main.java", firstBlock(manual, "java", "class Main"));
    Release.shared().maven(sandbox, "-f", "app", "package");

    assertThat(sandbox.command("./link", "-n", 2, "app/target/app.jar").run().expect(0).lines())
        .hasSize(2)
        .allMatch(line -> line.contains("of 2"));
  }

  /** The build takes every JNI library of the runtime's module, so the test adds one there. */
  @Test
  void noArchiveIsMadeThatNeedsANewerGlibc(Sandbox sandbox) {
    sandbox.command("cp", "-al", Release.shared().checkout(), "clone").run().expect(0);
    GlibcVersionsTest.compileLibraryForGlibc225(
        sandbox, "clone/runtime/target/classes/dev/convene/runtime/os/libconvene-new.so");

    Outcome build =
        sandbox
            .shell(". clone/scripts/toolchain.sh; find_jdk; clone/dist/archive refused")
            .env(System.getenv())
            .limit(Release.BUILD_LIMIT)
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

  private static void itsManualIsForUsers(Sandbox sandbox) {
    String script =
        """
        cd 'a place/share/doc/convene'
        ls README.md LICENSE docs/setup.md >&2
        find . -name CONTRIBUTING.md
        grep -rE 'CONTRIBUTING[.]md[^ ]*[)]' . || [ $? = 1 ]
        """;

    assertThat(sandbox.shell(script).run().expect(0).stdout()).isEmpty();
  }

  private static void itsRanksHaveTheToolsOfDevelopers(Sandbox sandbox) {
    sandbox.write("Empty.java", "void main() {}");
    sandbox.write(
        "Lanes.java",
        "void main() { IO.println(jdk.incubator.vector.IntVector.SPECIES_128.length()); }");
    String script =
        """
        ./link -n 1 --jvm-option --add-modules=jdk.incubator.vector Lanes.java
        ./link -n 1 --jvm-option -XX:StartFlightRecording=filename=rank.jfr Empty.java >&2
        'a place/runtime/bin/jfr' summary rank.jfr | grep -c '^ Version'
        ./link -n 1 --jvm-option -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 \\
          Empty.java | grep -c ^Listening
        """;

    assertThat(sandbox.shell(script).run().expect(0).lines()).containsExactly("4", "1", "1");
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
}
