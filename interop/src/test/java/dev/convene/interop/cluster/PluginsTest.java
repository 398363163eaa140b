package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Proc;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The built-in launch plugins, and one from a jar, with ranks on remote hosts. */
@Sandboxed
class PluginsTest {
  /** A rank that prints its job's PMIx keys. */
  public static final class Facts {
    private Facts() {}

    public static void main(String[] keys) {
      try (Pmix pmix = Pmix.connect()) {
        for (String key : keys) {
          System.out.println(key + "=" + pmix.get(Proc.all(pmix.self().job()), key).asString());
        }
      }
    }
  }

  @Test
  void everyHostGetsWhatThePluginsMadeAndForwarded(Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox)
            .convene("-H host2:1,host3:1 -genvnone --plugin")
            .with(tokenJar(sandbox), "/bin/bash", "-c", "/usr/bin/env; exec \"$@\"", "bash")
            .with(Programs.java(Facts.class.getName()))
            .with("test.token", "pmix.cred")
            .env(Map.of("TOKEN_COLOUR", "red", "TOKEN_PIN", "1234", "OTHER", "1"))
            .env(Map.of("FI_PROVIDER", "tcp", "NCCL_DEBUG", "WARN", "NCCL_HOSTID", "one"))
            .run()
            .expect(0);

    assertThat(onBoth(job, "TOKEN")).isEqualTo(onBoth(job, "test.token"));
    assertThat(onBoth(job, "OMPI_MCA_orte_precondition_transports"))
        .matches("\\p{XDigit}{16}-\\p{XDigit}{16}")
        .isEqualTo(onBoth(job, "pmix.cred"));
    assertThat(List.of("TOKEN_COLOUR", "FI_PROVIDER", "NCCL_DEBUG"))
        .map(name -> onBoth(job, name))
        .containsExactly("red", "tcp", "WARN");
    assertThat(job.lines()).doesNotContain("TOKEN_PIN=1234", "NCCL_HOSTID=one", "OTHER=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "apply"})
  void failingPluginFailsTheLaunchByName(String step, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);

    Outcome job =
        fixture
            .convene("-H host2 --plugin")
            .with(tokenJar(sandbox), "touch", "ran")
            .env("TOKEN_FAILS", step)
            .run()
            .expect(125);

    assertThat(job.notices().getFirst()).contains("plugin 'token' failed", "out of ink in " + step);
    assertThat(sandbox.file("ran")).doesNotExist();
    fixture.awaitNothingLeft();
  }

  @Test
  void jarThatAnotherHostLacksIsNamedWithIt(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    String jar =
        fixture.run("host1", "cp " + tokenJar(sandbox) + " $TMPDIR; echo $TMPDIR/token.jar");

    Outcome job = fixture.convene("-H host2 --plugin " + jar + " true").run().expect(125);

    assertThat(job.notices().getFirst()).contains("on host2", jar, "is missing");
  }

  @Test
  void twoPluginsOfOneNameAreRefused(Sandbox sandbox) {
    Path jar = tokenJar(sandbox);

    Outcome job = sandbox.convene("--plugin " + jar + " --plugin " + jar + " true").run();

    assertThat(job.expect(125).stderr()).contains("two launch plugins have the name 'token'");
  }

  /** The one value that both ranks have printed for a name. */
  private static String onBoth(Outcome job, String name) {
    List<String> lines = job.lines().stream().filter(line -> line.startsWith(name + "=")).toList();
    assertThat(lines).as(name).hasSize(2).containsOnly(lines.getFirst());
    return lines.getFirst().substring(name.length() + 1);
  }

  private static Path tokenJar(Sandbox sandbox) {
    sandbox.write("token/META-INF/services/dev.convene.runtime.spi.LaunchPlugin", "TokenPlugin\n");
    String classes = sandbox.file("token").toString();
    Path jar = sandbox.file("token.jar");
    String runtime = Checkout.INSTALLED.resolve("lib/convene-runtime.jar").toString();
    String source = Checkout.PROGRAMS.resolve("plugin/TokenPlugin.java").toString();
    run("javac", "-cp", runtime, "-d", classes, source);
    run("jar", "--create", "--file", jar.toString(), "-C", classes, ".");
    return jar;
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }
}
