package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs whose files are in a directory that only host1 has. */
@Sandboxed
class StagingTest {
  /** Makes that directory and enters it. {@code app} says what a rank has. */
  private static final String SETUP =
      """
      set -e
      mkdir "$TMPDIR.work"; cd "$TMPDIR.work"; trap 'rm -rf "$TMPDIR.work"' EXIT
      head -c 3000000 /dev/urandom >data
      cat >app <<'END'
      #!/bin/bash
      cd "$CONVENE_STAGE"
      echo "$CONVENE_RANK/$CONVENE_SIZE $(hostname) ${0/#$CONVENE_STAGE/STAGE} $(cksum <data | grep -cxF "$SUM")"
      END
      chmod +x app
      export SUM=$(cksum <data)
      """;

  private static Command onHost1(Cluster cluster, Sandbox sandbox, String script) {
    return cluster.on("host1", sandbox).script(SETUP + script);
  }

  /** Without CAP_DAC_OVERRIDE, root obeys the modes of folders as any user does. */
  @Test
  void theProgramRunsFromItsOwnFolderAndOnlyTheCopyIsRemoved(Sandbox sandbox) {
    sandbox.write(
        "kit/bin/app", "#!/bin/sh\necho ${0#$CONVENE_STAGE/}; mkdir z; touch z/f; chmod a-w z\n");
    String script =
        """
        chmod +x kit/bin/app; mkdir kit/a; ln kit/bin/app kit/a/app
        mkdir -p place/results
        setpriv --bounding-set=-dac_override \\
          convene -n 1 --stage kit --stage-program --stage-wdir --stage-dir $PWD/place kit/bin/app
        ls place
        """;

    assertThat(sandbox.shell(script).run().expect(0).lines())
        .containsExactly("kit/bin/app", "results");
  }

  @ParameterizedTest
  @CsvSource({
    "link, link",
    "link/.., outer",
    "link/./deep/../../, outer",
    "far/.., outer",
    "top/outer/.., top"
  })
  void aCopyHasTheNameOfWhatItsPathLeadsTo(String path, String name, Sandbox sandbox) {
    String script =
        """
        mkdir -p top/outer/inner/deep; ln -s top/outer/inner link; ln -s "$PWD/link" far
        convene -n 1 --stage "$1" sh -c 'ls "$CONVENE_STAGE"'
        """;

    assertThat(sandbox.shell(script).with(path).run().expect(0).lines()).containsExactly(name);
  }

  @Test
  void aProgramAndAFolderGoDownTheTree(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Outcome job =
        onHost1(
                cluster,
                sandbox,
                """
                mkdir -p in/empty in/locked; echo own >in/lib.1; echo far >outside; : >in/locked/$'odd \\xff'
                chmod 751 in/lib.1; chmod 444 outside; chmod 555 in/locked; touch -d @1000000000 in/lib.1
                ln -s lib.1 in/lib; ln -s ../outside in/out; ln -s none in/dangling
                cat >>app <<'END'
                echo $(stat -c %a . in/empty in/locked in/out) $(stat -c %a:%Y in/lib.1) $(cat in/lib in/out) \\
                  $(readlink in/lib in/out in/dangling) $(ls in/locked/$'odd \\xff' | wc -l) ${OLDPWD##*[-.]}
                END
                chmod 750 in/empty
                convene -H host1,host2,host3 -N 1 --fan-out 1 --stage-program --stage data --stage in/ ./app
                """)
            .run()
            .expect(0);

    String files = "700 750 755 444 751:1000000000 own far lib.1 none 1 ";
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "0/3 host1 STAGE/app 1", files + "work",
            "1/3 host2 STAGE/app 1", files + "stage",
            "2/3 host3 STAGE/app 1", files + "stage");
    assertThat(job.notices()).singleElement().asString().contains("has no directory", "removed");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void mistakesAreNamedBeforeAnyRankStarts(Sandbox sandbox) {
    Outcome tries =
        sandbox
            .shell(
                """
                mkdir a b loop pipes; touch a/x b/x; ln -s "$PWD/loop" loop/again; mkfifo pipes/p
                try() { convene -n 1 "$@" 2>&1 || echo $?; }
                try --stage a/x --stage b/x echo ran
                try --stage none echo ran
                try --stage loop echo ran
                try --stage pipes --dry-run echo ran
                try --stage-program ./none
                try --stage a --stage-dir /none echo ran
                """)
            .run();

    assertThat(tries.stdout())
        .doesNotContain("ran\n")
        .containsSubsequence(
            "/b/x' would both be 'x' in CONVENE_STAGE", "\n125\n",
            "/none': no such file or directory", "\n125\n",
            "/loop/again' leads back to a directory above it", "\n125\n",
            "/pipes/p' is a pipe", "\n125\n",
            "cannot run './none': no such file", "\n127\n",
            "cannot make a directory in '/none'", "\n125\n");
    sandbox.assertNothingLeft();
  }

  @Test
  void aProgramInAStagedFolderRunsFromThere(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell(
                """
                mkdir -p kit/bin; echo 'echo ${0#$CONVENE_STAGE} $(ls)' >kit/bin/tool-1; chmod +x kit/bin/tool-1
                ln -s tool-1 kit/bin/tool
                set -- -n 1 --stage kit --stage ./kit/. --stage-program --stage-wdir kit/bin/tool
                convene "$@" && convene --dry-run "$@"
                """)
            .run()
            .expect(0);

    assertThat(job.lines().getFirst()).isEqualTo("/kit/bin/tool kit");
    assertThat(job.stdout()).contains("CONVENE_STAGE=<stage>", "  kit: 4 files, 31 bytes, from ");
  }

  @Test
  void aFullDiskANoexecMountAndACutLinkEndTheJobAndLeaveNothing(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      fixture.run("host2", "mkdir /run/disk");
      fixture.run("host3", "mkdir /run/disk; mount -t tmpfs -o size=1m,noexec tmpfs /run/disk");
      String convene = "convene -H host2,host3 -N 1 --fan-out 1 --stage-program ";

      Outcome full =
          onHost1(own, sandbox, convene + "--stage-dir /run/disk --stage data true").run();
      assertThat(full.expect(125).stderr())
          .containsSubsequence(
              "on host3: staging failed: cannot write '/run/disk/",
              "/data': no space left on device");
      Outcome noexec = onHost1(own, sandbox, convene + "--stage-dir /run/disk true").run();
      assertThat(noexec.expect(126).stderr()).contains("on host3", "mounted noexec");
      assertThat(own.file("host2", "/run/disk")).isEmptyDirectory();
      assertThat(own.file("host3", "/run/disk")).isEmptyDirectory();

      // The link from host2 carries 5 MB, and is then reset at both ends.
      fixture.run(
          "host3",
          """
          nft 'add table inet test; add chain inet test in { type filter hook input priority 0; };
            add rule inet test in tcp dport 5000 meta length > 200 quota over 5 mbytes reject with tcp reset'
          """);
      Outcome cut =
          onHost1(
                  own,
                  sandbox,
                  "truncate -s 50M data; " + convene + "--ports 5000 --stage data ./app")
              .run();
      assertThat(cut.expect(125).notices().getFirst()).contains("lost host host3");
      assertThat(cut.stdout()).isEmpty();
      fixture.awaitNothingLeft();
    }
  }

  @Test
  @Tag("long")
  void aPoolAndABatchStageForEachJob(Sandbox sandbox) {
    Outcome jobs =
        onHost1(
                Cluster.shared(),
                sandbox,
                """
                convene pool start p -H host2:1,host3:1 >/dev/null
                convene --pool p -n 2 --preload-binary --preload-files data ./app
                convene pool stop p >/dev/null
                for line in $(seq 40); do echo '-n 1 --stage data ./app'; done >jobs
                convene batch -H host2:8 --stage-program jobs
                """)
            .run()
            .expect(0);

    assertThat(jobs.lines().subList(0, 2))
        .containsExactlyInAnyOrder("0/2 host2 STAGE/app 1", "1/2 host3 STAGE/app 1");
    assertThat(jobs.lines().stream().skip(2)).hasSize(40).containsOnly("0/1 host2 STAGE/app 1");
  }

  @Test
  @Tag("long")
  void mpiAndJavaProgramsRunFromTheirCopies(Sandbox sandbox) {
    Command run =
        onHost1(
            Cluster.shared(),
            sandbox,
            "cp \"$FILE\" .; convene -H host2,host3 -N 1 --stage-program \"./${FILE##*/}\"");
    Cluster.assertHellos(
        run.env("FILE", Mpi.MPICH_5.compile("hello")).run().expect(0), "host2", "host3");

    Path source =
        sandbox.write(
            "Where.java", "void main() { IO.println(System.getenv(\"PMIX_HOSTNAME\")); }");
    assertThat(run.env("FILE", source).run().expect(0).lines())
        .containsExactlyInAnyOrder("host2", "host3");
  }

  @Test
  @Tag("long")
  void aTerminalShowsTheProgressAndCtrlCRemovesTheCopies(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(2)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      fixture.run(
          "host1",
          "truncate -s 500M data; tc qdisc add dev eth0 root tbf rate 40mbit burst 128k latency 1s");
      Terminal terminal = own.terminal("host1", sandbox);

      terminal
          .enter("convene -H host2 --stage data true")
          .awaitLine("convene: staging on 1 host: \\d+ of 500 MiB, \\d+%");
      terminal.press("C-c").awaitPrompt().assertStatus(130);

      assertThat(terminal.screen()).noneMatch(line -> line.contains("staging on"));
      assertThat(own.leftovers(sandbox)).noneMatch(left -> left.contains("convene"));
      terminal.hangUp();
    }
  }
}
