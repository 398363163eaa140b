package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The site's and the user's file of default options. */
@Sandboxed
class DefaultOptionsTest {
  private static final String USER = "../home/.config/convene/defaults";
  private static final String SHOW = "echo $A $B $C";

  /** An installation with a conf directory of its own. */
  private static Command site(String options, Sandbox sandbox) {
    sandbox
        .shell("mkdir site; cp -R $1/bin $1/conf site; ln -s $1/lib $1/runtime site")
        .with(Checkout.INSTALLED)
        .run()
        .expect(0);
    sandbox.write("site/conf/defaults", options);
    return sandbox.command("site/bin/convene");
  }

  @Test
  void theUserOverridesTheSiteAndAFlagOverridesBoth(Sandbox sandbox) {
    Command convene = site("-x A=site -x B=site\n-x C=site\n", sandbox).with("-n", 1);
    sandbox.write(USER, "# mine\n-genv B user\n\n-x 'C=the user' # too\n");
    assertThat(convene.script(SHOW).run().expect(0).lines()).containsExactly("site user the user");
    assertThat(convene.with("-x", "C=flag").script(SHOW).run().expect(0).lines())
        .containsExactly("site user flag");
    assertThat(convene.with("--no-config").script(SHOW).run().expect(0).lines())
        .containsExactly("");
  }

  @Test
  void aVariableOverridesAFile(Sandbox sandbox) {
    sandbox.write(USER, "--timeout 1ms\n");
    sandbox.convene("-n 1 sleep 80").run().expect(124);
    sandbox.convene("-n 1 sleep 0.1").env("MPIEXEC_TIMEOUT", 80).run().expect(0);
  }

  @Test
  void everyEditOfAVariableHolds(Sandbox sandbox) {
    sandbox.write(USER, "--unset-env A --prepend-env B 1 --append-env B 3 --prefix /mpi\n");
    Command job = sandbox.convene("-n 1").script("echo ${A-unset} $B $LD_LIBRARY_PATH");
    assertThat(job.env("A", "set").env("B", 2).run().expect(0).lines())
        .containsExactly("unset 1:2:3 /mpi/lib");
  }

  @Test
  void xdgConfigHomeReplacesTheHome(Sandbox sandbox) {
    sandbox.write(USER, "-x A=home\n");
    sandbox.write("convene/defaults", "-x B=xdg\n");
    Command job = sandbox.convene("-n 1").script(SHOW);
    assertThat(job.env("XDG_CONFIG_HOME", sandbox.directory()).run().lines())
        .containsExactly("xdg");
    assertThat(job.env("XDG_CONFIG_HOME", "").run().lines()).containsExactly("home");
  }

  @Test
  void aDryRunShowsThemWithoutSecrets(Sandbox sandbox) {
    Command plan = site("--map-by node\n", sandbox).with("--dry-run", "-H", "a:2,b:2", "-n", 2);
    sandbox.write(USER, "\n-x TOKEN=secret -genv KEY secret\n--mca plm_rsh_no_tree_spawn 1\n");
    Path user = sandbox.file(USER).normalize();
    assertThat(plan.with("true").run().expect(0).stdout())
        .containsPattern("1 +b ")
        .doesNotContain("secret")
        .containsSubsequence(
            "Default options, which --no-config skips:\n",
            sandbox.file("site/conf/defaults") + ", line 1: --map-by node\n",
            user + ", line 2: -x 'TOKEN=...'\n",
            user + ", line 2: -genv KEY ...\n",
            user + ", line 3: --no-tree\n");
    assertThat(plan.with("--json", "true").run().expect(0).stdout().replaceAll("\\s", ""))
        .doesNotContain("secret")
        .contains("{\"file\":\"" + user + "\",\"line\":2,\"words\":[\"-x\",\"TOKEN=...\"]}");
    assertThat(plan.with("--no-config", "true").run().expect(0).stdout())
        .containsPattern("1 +a ")
        .doesNotContain("Default options");
  }

  @Test
  void onlyDialectSelectsADialect(Sandbox sandbox) {
    Command plan = sandbox.convene("--dry-run -H a,b,a -n 3 true");
    sandbox.write(USER, "-genv A 1\n");
    assertThat(plan.run().expect(0).stdout()).containsPattern("1 +a ");
    sandbox.write(USER, "--dialect hydra\n");
    assertThat(plan.run().expect(0).stdout()).containsPattern("1 +b ");
  }

  @Test
  void theyHoldInABatchAndInAPool(Sandbox sandbox) {
    sandbox.write(USER, "-x A=file --fan-out 4\n");
    sandbox.write("jobs", "-n 1 printenv A\n");
    assertThat(sandbox.convene("batch jobs").run().expect(0).lines()).containsExactly("file");
    assertThat(sandbox.convene("batch --no-config jobs").run().expect(1).stdout()).isEmpty();
    sandbox.convene("pool start p").run().expect(0);
    assertThat(sandbox.convene("--pool p -n 1 printenv A").run().expect(0).lines())
        .containsExactly("file");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          --timout 5              | did you mean --timeout?
          --timeout               | --timeout needs a value
          --timeout soon          | not 'soon'
          --bind-to desk          | 'desk'
          --map-by desk           | 'desk'
          --default-hostfile gone | cannot read 'gone'
          timeout = 5             | 'timeout' is not an option
          -q : -v                 | ':' is not an option
          -n 4                    | -n cannot be a default
          --dry-run               | --dry-run cannot be a default
          -x 'A=1                 | the quote ' is not closed
          """)
  void anErrorNamesTheFileAndTheLine(String line, String problem, Sandbox sandbox) {
    sandbox.write(USER, "--grace 1\n" + line + "\n");
    assertThat(sandbox.convene("-n 1 true").run().expect(125).stderr())
        .contains(".config/convene/defaults, line 2", problem);
  }

  @Test
  void aBrokenFileStopsOnlyCommandsThatUseIt(Sandbox sandbox) {
    sandbox
        .shell("mkdir -p ~/.config/convene; ln -s gone ~/.config/convene/defaults")
        .run()
        .expect(0);
    assertThat(sandbox.convene("-n 1 true").run().expect(125).stderr())
        .contains("cannot read", "convene/defaults");
    for (String words : List.of("--no-config -n 1 true", "--help", "--version", "ps")) {
      sandbox.convene(words).run().expect(0);
    }
  }
}
