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

/** The launch plugins that ship, and one from a jar, with ranks on other hosts. */
@Sandboxed
class PluginsTest {
  /** A rank that prints facts of its job. */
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
  void everyHostGetsWhatThePluginsMadeAndHarvested(Sandbox sandbox) {
    Outcome job =
        Scene.shared(sandbox)
            .convene("-H host2:1,host3:1 -genvnone --plugin")
            .with(badgeJar(sandbox), "/bin/bash", "-c", "/usr/bin/env; exec \"$@\"", "bash")
            .with(Programs.java(Facts.class.getName()))
            .with("test.badge", "pmix.cred")
            .env(Map.of("BADGE_COLOUR", "red", "BADGE_PIN", "1234", "OTHER", "1"))
            .env(Map.of("FI_PROVIDER", "tcp", "NCCL_DEBUG", "WARN", "NCCL_HOSTID", "one"))
            .run()
            .expect(0);

    assertThat(onBoth(job, "BADGE")).isEqualTo(onBoth(job, "test.badge"));
    assertThat(onBoth(job, "OMPI_MCA_orte_precondition_transports"))
        .matches("\\p{XDigit}{16}-\\p{XDigit}{16}")
        .isEqualTo(onBoth(job, "pmix.cred"));
    assertThat(List.of("BADGE_COLOUR", "FI_PROVIDER", "NCCL_DEBUG"))
        .map(name -> onBoth(job, name))
        .containsExactly("red", "tcp", "WARN");
    assertThat(job.lines()).doesNotContain("BADGE_PIN=1234", "NCCL_HOSTID=one", "OTHER=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "apply"})
  void failingPluginFailsTheLaunchByName(String step, Sandbox sandbox) {
    Scene scene = Scene.shared(sandbox);

    Outcome job =
        scene
            .convene("-H host2 --plugin")
            .with(badgeJar(sandbox), "touch", "ran")
            .env("BADGE_FAILS", step)
            .run()
            .expect(125);

    assertThat(job.notices().getFirst()).contains("plugin 'badge' failed", "out of ink in " + step);
    assertThat(sandbox.file("ran")).doesNotExist();
    scene.awaitNothingLeft();
  }

  @Test
  void jarThatAnotherHostLacksIsNamedWithIt(Sandbox sandbox) {
    Scene scene = Scene.shared(sandbox);
    String jar = scene.run("host1", "cp " + badgeJar(sandbox) + " $TMPDIR; echo $TMPDIR/badge.jar");

    Outcome job = scene.convene("-H host2 --plugin " + jar + " true").run().expect(125);

    assertThat(job.notices().getFirst()).contains("on host2", jar, "is missing");
  }

  @Test
  void twoPluginsOfOneNameAreRefused(Sandbox sandbox) {
    Path jar = badgeJar(sandbox);

    Outcome job = sandbox.convene("--plugin " + jar + " --plugin " + jar + " true").run();

    assertThat(job.expect(125).stderr()).contains("two launch plugins have the name 'badge'");
  }

  /** The one value that both ranks have printed for a name. */
  private static String onBoth(Outcome job, String name) {
    List<String> lines = job.lines().stream().filter(line -> line.startsWith(name + "=")).toList();
    assertThat(lines).as(name).hasSize(2).containsOnly(lines.getFirst());
    return lines.getFirst().substring(name.length() + 1);
  }

  private static Path badgeJar(Sandbox sandbox) {
    sandbox.write("badge/META-INF/services/dev.convene.runtime.spi.LaunchPlugin", "Badge\n");
    String classes = sandbox.file("badge").toString();
    Path jar = sandbox.file("badge.jar");
    String runtime = Checkout.INSTALLED.resolve("lib/convene-runtime.jar").toString();
    String source = Checkout.PROGRAMS.resolve("plugin/Badge.java").toString();
    run("javac", "-cp", runtime, "-d", classes, source);
    run("jar", "--create", "--file", jar.toString(), "-C", classes, ".");
    return jar;
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }
}
