package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Starting Convene on remote hosts, and the messages when that fails. */
@Sandboxed
class StartTest {
  @Test
  void nameThatOnlyStartsLikeThisHostsIsAnother(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script("login", "echo \"$1\" >called; exec ssh host2 \"${@:2}\"");

    Outcome job = fixture.convene("-H host1.x-1f:2 --ssh-agent ./login hostname").run().expect(0);

    assertThat(sandbox.file("called")).hasContent("host1.x-1f");
    assertThat(job.lines()).containsExactly("host2", "host2");
  }

  @Test
  void hostThatSshDoesNotKnowYetIsTriedAgain(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    sandbox.write("config", "Include /etc/ssh/ssh_config\n");
    Running running =
        fixture.convene("-H host2:1,late:2 --ssh-args").with("-F config", "hostname").start();

    running.awaitStderr("cannot reach host late yet");
    fixture.run("host1", "sed -i '$a Host late\\nHostName host3' config");

    Outcome job = running.finish().expect(0);
    assertThat(job.lines()).containsExactlyInAnyOrder("host2", "host3", "host3");
    assertThat(job.notices()).singleElement().asString().contains("Could not resolve hostname");
  }

  @Test
  void hostThatNeverAnswersIsNamedAtTheLimit(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(2)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      fixture.drop("host2", "tcp dport 22");

      Outcome job =
          fixture.convene("-H host1,host2 --start-timeout 2s touch ran").run().expect(125);

      assertThat(job.notices().getFirst())
          .contains("host host2 did not start within 2 s", "no word from Convene", "ssh");
      assertThat(sandbox.file("ran")).doesNotExist();
      fixture.awaitNothingLeft();
    }
  }

  @Test
  void interruptEndsAStartThatHangs(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script("login", "[[ $1 == host2 ]] && exec ssh \"$@\"; exec await never");
    Running running = fixture.convene("-H host2,host3 --ssh-agent ./login true").start();
    running.await(
        "a Node", () -> !fixture.cluster().processes("host2", sandbox, "convene").isEmpty());

    running.signal("INT").finish().expect(130);

    fixture.awaitNothingLeft();
  }

  @Test
  void refusedLoginIsNotTriedAgain(Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox)
            .convene("-H host2 --ssh-args")
            .with("-o PubkeyAuthentication=no -o BatchMode=yes", "true")
            .run()
            .expect(125);

    assertThat(job.stderr()).contains("cannot start host host2", "Permission denied");
    assertThat(job.stderr()).doesNotContain("trying again");
  }

  @Test
  void outputOfALoginReachesNeitherStream(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script("login", "echo Welcome >&2; printf 'Welcome\\nno newline'; exec ssh \"$@\"");

    Outcome job = fixture.convene("-H host2:1 --ssh-agent ./login hostname").run().expect(0);

    assertThat(job.stdout() + job.stderr()).isEqualTo("host2\n");
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "SALLOC"})
  void oneHostWithoutConveneFailsTheLaunchAtOnce(LaunchMode mode, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    String link = "ln -s $(command -v convene) $TMPDIR/convene; echo $TMPDIR/convene";
    fixture.run("host1", link);
    String path = fixture.run("host2", link);

    Outcome job =
        mode.convene(sandbox)
            .with("--start-timeout", "1h", "--remote-convene", path, "true")
            .run()
            .expect(125);

    assertThat(job.notices().getFirst()).contains("host3", "there is no Convene at", path);
    assertThat(job.notices()).noneMatch(line -> line.contains("Slurm says"));
    sandbox.awaitNoProcess();
  }

  @Test
  void anotherVersionIsRefused(Sandbox sandbox) throws IOException {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    sandbox
        .shell("cp -a \"$1\" old; rm old/lib/*.{aot,jsa}")
        .with(Checkout.INSTALLED)
        .run()
        .expect(0);
    try (FileSystem jar = FileSystems.newFileSystem(sandbox.file("old/lib/convene-runtime.jar"))) {
      Files.writeString(
          jar.getPath("META-INF/MANIFEST.MF"),
          "Manifest-Version: 1.0\nImplementation-Version: 0.0.1\n");
    }

    Outcome job =
        fixture
            .convene("-H host2 --remote-convene")
            .with(sandbox.file("old/bin/convene"), "true")
            .run()
            .expect(125);

    assertThat(job.notices().getFirst()).contains("host2 has Convene 0.0.1", "same version");
    fixture.awaitNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({
    "--fan-out 1, 1 2 3 4",
    "--fan-out 2, 1 1 2 2",
    "--fan-out 2 --no-tree, 1 1 1 1",
  })
  void noHostOpensMoreLoginsThanTheFanOut(String options, String parents, Sandbox sandbox) {
    try (Cluster own = Cluster.separate(5)) {
      Outcome job =
          own.convene(sandbox, "-H host2,host3,host4,host5 -N 1 " + options)
              .script("echo ${SSH_CONNECTION%% *} | cut -d. -f4 >&2; exec \"$1\"")
              .with(Mpi.MPICH_5.compile("hello"))
              .run()
              .expect(0);

      Cluster.assertHellos(job, "host2", "host3", "host4", "host5");
      assertThat(job.stderr().lines()).containsExactlyInAnyOrder(parents.split(" ", -1));
      own.awaitNothingLeft(sandbox);
    }
  }

  @Test
  void failedLoginDeepInTheTreeSaysWhereItRan(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script("login", "[[ $1 == host2 ]] && exec ssh \"$@\"; echo no key here >&2; exit 1");

    Outcome job =
        fixture.convene("-H host2,host3 --fan-out 1 --ssh-agent ./login true").run().expect(125);

    assertThat(job.stderr())
        .contains("cannot start host host3", "no key here", "ran on host2; --no-tree");
    fixture.awaitNothingLeft();
  }
}
