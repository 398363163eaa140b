package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The entry point starts the JVM wherever it can, and otherwise ends with 125 and the cause. */
@Sandboxed
class StartingTest {
  private static final String IN_DELETED_DIRECTORY = "mkdir gone; cd gone; rmdir ../gone\n";

  @Test
  void runsWithOneGigabyteOfVirtualMemory(Sandbox sandbox) {
    Outcome job = sandbox.shell("ulimit -v 1000000; convene -n 2 echo ran").run().expect(0);

    assertThat(job.lines()).containsExactly("ran", "ran");
    assertThat(job.stderr()).isEmpty();
  }

  /** The JVM fails at another step under each of these. */
  @ParameterizedTest
  @ValueSource(ints = {20_000, 200_000, 600_000})
  void tooLittleVirtualMemoryIsNamed(int limit, Sandbox sandbox) {
    Outcome job = sandbox.shell("ulimit -v $1; exec convene -n 1 echo ran").with(limit).run();

    assertRefused(job, "ulimit -v " + limit);
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 10, 23, 24})
  void tooFewOpenFilesAreNamed(int limit, Sandbox sandbox) {
    Outcome job = sandbox.shell("ulimit -n $1; exec convene -n 1 echo ran").with(limit).run();

    assertRefused(job, "open files");
    assertThat(job.notices().getLast()).containsPattern("ulimit -H?n");
  }

  /** The limit counts all threads of the user, so the outcome depends on what else runs. */
  @ParameterizedTest
  @ValueSource(ints = {1, 6, 13, 16, 20})
  void fewProcessesSufficeOrAreNamed(int limit, Sandbox sandbox) {
    Outcome job =
        Host.asNobody(sandbox)
            .with("prlimit", "--nproc=" + limit, Checkout.installForNobody(sandbox))
            .with("-n", 1, "echo", "ran")
            .run();

    if (job.status() == 0) {
      assertThat(job.lines()).containsExactly("ran");
    } else {
      // The thread that is one too many may start after the rank has run.
      assertThat(job.expect(125).notices()).anyMatch(line -> line.contains("ulimit -u"));
    }
  }

  @Test
  void aDeletedWorkingDirectoryIsNotNeededWithWdir(Sandbox sandbox) {
    Outcome job = sandbox.shell(IN_DELETED_DIRECTORY + "convene --wdir / -n 1 pwd").run();

    assertThat(job.expect(0).lines()).containsExactly("/");
    assertThat(job.stderr()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "-n 1, the working directory no longer exists",
    "--wdir tmp -n 1, the working directory no longer exists",
    "--wdir / --hostfile etc/hostname, no such file"
  })
  void nothingIsFoundFromADeletedWorkingDirectory(String options, String cause, Sandbox sandbox) {
    assertRefused(sandbox.shell(IN_DELETED_DIRECTORY + "convene " + options + " pwd").run(), cause);
  }

  @ParameterizedTest
  @CsvSource({
    "echo -XX:+NoSuchOption >>conf/jvm.options, the JVM could not start",
    "echo -Xmx1k >>conf/jvm.options, the JVM could not start",
    "rm conf/jvm.options, jvm.options: No such file",
    "rm runtime; mkdir a:b; ln -s a:b runtime, a path with a colon",
    "rm runtime, cannot load the JVM",
    "rm lib/*.aot lib/*.jsa lib/convene-cli.jar, the JVM could not run Convene"
  })
  void aDamagedInstallationIsReported(String damage, String cause, Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell("cp -a \"$1\" copy; cd copy; " + damage + "; bin/convene -n 1 echo ran")
            .with(Checkout.INSTALLED)
            .run();

    assertRefused(job, cause);
  }

  /** With -Xshare:on, a JVM that cannot use the cache does not start. */
  @Test
  void aMovedInstallationKeepsItsAotCache(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell(
                """
                place=$'a: gr\\xc3\\xb6\\xc3\\x9fe'
                trap 'rm -r "$place"' EXIT
                cp -a "$1" "$place"; ln -s "$place/bin/convene" link
                echo -Xshare:on >>"$place/conf/jvm.options"
                LC_ALL=C ./link -n 1 echo ran
                """)
            .with(Checkout.INSTALLED)
            .run();

    assertThat(job.expect(0).lines()).containsExactly("ran");
  }

  /** On another host, the link may lead elsewhere. LD_LIBRARY_PATH makes the command restart. */
  @ParameterizedTest
  @ValueSource(strings = {"A=b", "LD_LIBRARY_PATH=/opt/mpi/lib"})
  void otherHostsGetThePathThatTheCallerSpelled(String variable, Sandbox sandbox) {
    sandbox.write("login", "#!/bin/sh\necho \"$*\" >asked; exit 1\n");

    sandbox
        .shell(
            """
            chmod +x login; ln -s "$1" linked; trap 'rm linked' EXIT
            env "$2" "$PWD/linked/bin/convene" --ssh-agent ./login -H elsewhere -n 1 true
            """)
        .with(Checkout.INSTALLED, variable)
        .run()
        .expect(125);

    assertThat(sandbox.file("asked")).content().contains("/linked/bin/convene");
  }

  @Test
  void aSignalAtAnyMomentOfTheJvmsStartGivesItsOwnStatus(Sandbox sandbox) {
    Outcome jobs =
        sandbox
            .shell(
                """
                for delay in 0.{010..150..7}; do
                  timeout --foreground --preserve-status "$delay" convene -n 1 sleep 60 || echo $?
                done
                """)
            .run();

    assertThat(jobs.expect(0).lines()).hasSize(21).containsOnly("143");
  }

  /** Linux stops a process by SIGTSTP only under a shell with job control. */
  @Test
  void ctrlZDuringALaunchStopsEveryRankThatExists(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell(
                """
                set -m
                convene -n 200 sh -c ': >started; exec sleep 600' </dev/null & launcher=$!
                until [[ -e started ]]; do sleep 0.005; done
                kill -TSTP $launcher
                until [[ $(ps -o state= -p $launcher) == T ]]; do sleep 0.01; done
                while [[ $(ps -o state= --ppid $launcher) == *[RSD]* ]]; do sleep 0.01; done
                ps -o state= --ppid $launcher | sort -u
                kill -CONT $launcher; kill -TERM $launcher
                while kill -0 $launcher 2>/dev/null; do sleep 0.01; done
                """)
            .run();

    assertThat(job.expect(0).lines()).containsExactly("T");
    sandbox.assertNothingLeft();
  }

  @Test
  void theCallersDescriptorsCountAgainstTheLimit(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell(
                "ulimit -Sn 170; for _ in {1..130}; do exec {open}</dev/null; done; convene -n 6 echo ran")
            .run();

    assertThat(job.expect(0).lines()).hasSize(6).containsOnly("ran");
  }

  @Test
  void ranksInheritTheCallersDescriptorsAndNoOthers(Sandbox sandbox) {
    sandbox.write("file", "from the caller\n");

    Outcome job =
        sandbox
            .shell(
                "convene -n 1 bash -c 'cat <&3; echo back >&12; ls /proc/$$/fd; exit' 3<file 12>answer")
            .run();

    assertThat(job.expect(0).lines()).containsExactly("from the caller", "0", "1", "12", "2", "3");
    assertThat(sandbox.file("answer")).hasContent("back");
  }

  /** Convene raises its own limit, and only each child lowers it again. */
  @Test
  void aLowSoftLimitOnFilesIsOnlyTheRanks(Sandbox sandbox) {
    Outcome jobs =
        sandbox
            .shell(
                "ulimit -Sn 64; for run in {1..12}; do convene -n 60 --output-filename out sh -c 'ulimit -Sn'; done")
            .run();

    assertThat(jobs.expect(0).lines()).hasSize(12 * 60).containsOnly("64");
    assertThat(jobs.stderr()).isEmpty();
  }

  @Test
  void theCallersDescriptorsStayOpen(Sandbox sandbox) {
    sandbox.touch("file");
    Outcome job =
        sandbox
            .shell(
                "convene -n 1 sh -c 'readlink /proc/$PPID/fd/[389] /proc/$PPID/fd/40' 3<file 8<file 9<file 40<file")
            .run();

    assertThat(job.expect(0).lines()).hasSize(4).containsOnly(sandbox.file("file").toString());
  }

  @Test
  void preloadedLibrariesReachTheRanksButNotTheJvm(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1")
            .script("grep -c -m1 libanl /proc/$$/maps; grep -c libanl /proc/$PPID/maps; exit 0")
            .env("LD_PRELOAD", "libanl.so.1")
            .run();

    assertThat(job.expect(0).lines()).containsExactly("1", "0");
  }

  /** The script runs in a stand-in for a checkout, whose build is up to date. */
  @Test
  void aCheckoutsScriptPassesOnTheEnvironmentExactly(Sandbox sandbox) {
    sandbox
        .shell(
            """
            mkdir -p target cli/src/main; touch -d 2000-01-01 pom.xml cli/pom.xml cli/src/main
            cp "$1/convene" .; ln -s "$2" target/convene
            """)
        .with(Checkout.ROOT, Checkout.INSTALLED)
        .run()
        .expect(0);
    Map<String, String> variables =
        Map.of(
            "BASH_FUNC_module%%", "() { echo 'loaded' \"$1\"\n}\n",
            "a.b-c", "",
            "IFS", "x",
            "root", "\\",
            "LD_LIBRARY_PATH", "/opt/mpi/lib");
    List<String> own = sandbox.command("env").env(variables).run().expect(0).lines();

    Outcome job = sandbox.command("./convene", "-n", 1, "env").env(variables).run().expect(0);

    assertThat(job.stderr()).isEmpty();
    assertThat(job.stdout()).doesNotContain("CONVENE_VARIABLE");
    assertThat(job.lines())
        .filteredOn(
            line -> own.contains(line) || !line.matches("(PMIX?|OMPI|MPIR?|UCX|CONVENE)_.*"))
        .containsExactlyInAnyOrderElementsOf(own);
  }

  private static void assertRefused(Outcome job, String cause) {
    assertThat(job.expect(125).stdout()).isEmpty();
    assertThat(job.notices()).as("%s", job).anyMatch(line -> line.contains(cause));
  }
}
