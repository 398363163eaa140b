package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A batch with {@code --each} and {@code --params}, and the options that go with them. */
@Sandboxed
class SweepTest {
  @Test
  void theManualsLammpsSweepIsKilledAndResumes(Sandbox sandbox) throws IOException {
    Peers.debian("/usr/bin/lmp");
    Matcher shown =
        Pattern.compile("(?m)^convene batch (--each T=(?:.*\\\\\n)+.*)")
            .matcher(Files.readString(Checkout.ROOT.resolve("docs/pools.md")));
    assertThat(shown.find()).isTrue();
    Command sweep =
        sandbox
            .shell(
                "exec convene batch -H localhost:2 "
                    + shown.group(1).replace("SEED=1..10", "SEED=1..2"))
            // Ranks that spin in their waits take minutes on a busy machine.
            .env("OMPI_MCA_mpi_yield_when_idle", 1);
    // The fourth job waits at this FIFO, so that the batch cannot end before it is killed.
    sandbox
        .shell("ln -s $1 .; mkdir -p runs/T1.5-2; mkfifo runs/T1.5-2/log.lammps")
        .with(Checkout.ROOT.resolve("examples"))
        .run()
        .expect(0);

    sweep
        .start()
        .await("three passes", () -> Pools.lines(sandbox, "melt.log").size() == 3)
        .signal("KILL")
        .finish()
        .expect(137);
    sandbox.awaitNoProcess();
    Files.delete(sandbox.file("runs/T1.5-2/log.lammps"));
    var firstWritten = Files.getLastModifiedTime(sandbox.file("runs/T1.0-1/energy.txt"));

    assertThat(sweep.run().expect(0).stderr()).contains("3 passed, 0 failed, 3 skipped");

    assertThat(Files.getLastModifiedTime(sandbox.file("runs/T1.0-1/energy.txt")))
        .isEqualTo(firstWritten);
    assertThat(sandbox.shell("cat runs/*/log.lammps").run().lines())
        .filteredOn(line -> line.startsWith("Loop time"))
        .hasSize(6)
        .allMatch(line -> line.endsWith("on 2 procs for 200 steps with 500 atoms"));
    List<String> results = sandbox.shell("cat runs/*/energy.txt").run().lines();
    assertThat(results)
        .map(line -> line.replaceFirst(" energy .*", ""))
        .containsExactly(
            "T 1.0 seed 1",
            "T 1.0 seed 2",
            "T 1.5 seed 1",
            "T 1.5 seed 2",
            "T 2.0 seed 1",
            "T 2.0 seed 2");
    List<Double> energies =
        results.stream().map(line -> Double.valueOf(line.replaceFirst(".* ", ""))).toList();
    assertThat(energies).doesNotHaveDuplicates();
    assertThat(List.of(energies.get(0), energies.get(2), energies.get(4))).isSorted();
    assertThat(Pools.lines(sandbox, "melt.log").getLast())
        .contains("\"values\":{\"T\":\"2.0\",\"SEED\":\"2\"}");
  }

  @Test
  void aDryRunShowsWhatAResumeWouldRunAndChangesNothing(Sandbox sandbox) {
    sandbox.write("table.csv", "\uFEFFcase;ranks\r\na b;1\r\n;\r\n:;2\r\n");
    String batch = "batch -H localhost:2 --params table.csv -n {ranks} --log log --resume --each ";
    Object[] line = {
      "--", "sh", "-c", "echo {N} \"$1\" $CONVENE_RANK/$CONVENE_SIZE", "sh", "{case}"
    };

    Outcome planned =
        sandbox
            .convene(batch + "N=09..09 --dry-run --output-dir out --wdir w --mkdir")
            .with(line)
            .run();
    assertThat(planned.expect(0).stderr()).isEqualTo("convene: 2 jobs would run\n");
    assertThat(sandbox.directory().toFile().list()).containsExactly("table.csv");
    assertThat(sandbox.convene(batch + "N=09..09").with(line).run().expect(0).lines())
        .containsExactlyInAnyOrder("09 a b 0/1", "09 : 0/2", "09 : 1/2");
    Outcome rest = sandbox.convene(batch + "N=09..10 --dry-run").with(line).run().expect(0);

    assertThat(rest.lines())
        .containsExactly(
            "-n 1 sh -c 'echo 10 \"$1\" $CONVENE_RANK/$CONVENE_SIZE' sh 'a b'",
            "-n 2 sh -c 'echo 10 \"$1\" $CONVENE_RANK/$CONVENE_SIZE' sh :");
    assertThat(rest.stderr()).isEqualTo("convene: 2 jobs would run, 2 skipped as passed before\n");
  }

  @Test
  void aJobKnowsItsLineAndAttemptAndItsNameIsShown(Sandbox sandbox) {
    sandbox.write(
        "jobs", "# first\nsh -c 'echo $CONVENE_BATCH_LINE $CONVENE_BATCH_ATTEMPT; exit {S}'\n");

    Outcome batch =
        sandbox
            .convene(
                "batch -n 1 --each S=0,3 --name 5%-{S} --tag-output --retries 1 --log log jobs")
            .run()
            .expect(1);

    assertThat(batch.lines())
        .containsExactlyInAnyOrder("[5%-0] [0] 2 1", "[5%-3] [0] 2 1", "[5%-3] [0] 2 2");
    assertThat(batch.notices().getLast()).contains("line 2 (5%-3) 'sh -c", "status 3");
    assertThat(Pools.lines(sandbox, "log")).anyMatch(entry -> entry.contains("\"name\":\"5%-0\""));
  }

  @Test
  void emptyFilesAreLeftOutAndThoseOfAnEarlierRunRemoved(Sandbox sandbox) {
    Command batch =
        sandbox
            .convene(
                "batch -n 1 --each A=quiet,loud --output-dir out --no-empty-files --log log --resume --")
            .with("sh", "-c", "if test {A} = loud; then echo hi; else test -e go; fi");
    Command files = sandbox.shell("ls out | sed 's/-[0-9a-f]*[.]/./'");

    assertThat(batch.run().expect(1).stderr()).contains("line 1 (A=quiet)", "see out/1-A=quiet-");
    assertThat(files.run().lines()).containsExactly("1-A=loud.out", "1-A=quiet.err");
    sandbox.touch("go");
    batch.run().expect(0);

    assertThat(files.run().lines()).containsExactly("1-A=loud.out");
    assertThat(Pools.lines(sandbox, "log").getLast()).doesNotContain("stdout", "stderr");
  }

  @Test
  void haltEndsASweepOfAnySize(Sandbox sandbox) {
    Outcome batch =
        sandbox
            .convene(
                "batch -H localhost:1 --halt 3 --each A=1..1000000 --each B=1..1000000 -- false {A} {B}")
            .run()
            .expect(1);

    assertThat(batch.stderr())
        .contains("the batch stopped short: 3 jobs have failed", "line 1 (A=1 B=1) 'false 1 1'")
        .containsPattern("0 passed, \\d\\d? failed, 9999999999\\d\\d not run");
    sandbox.assertNothingLeft();
  }

  @Test
  void haltAtTheLastJobLeavesNothingOut(Sandbox sandbox) {
    Outcome batch =
        sandbox.convene("batch -H localhost:1 --halt 1 --each A=true,false -- {A}").run();

    assertThat(batch.expect(1).stderr())
        .contains("1 passed, 1 failed, in ")
        .doesNotContain("stopped short");
  }

  @Test
  void haltDoesNotWaitForAnotherLineOfStdin(Sandbox sandbox) {
    Running batch = sandbox.convene("batch -n 1 --halt 1 -").start().type("false\n");

    batch.awaitStderr("the batch stopped short: 1 job has failed").finish().expect(1);
  }

  @Test
  void outputFilesAreNamedOnTheLine(Sandbox sandbox) {
    Command batch = sandbox.convene("batch -n 1 --each A=1,2");

    assertThat(batch.with("--output-filename", "o{A}", "--", "true").run().expect(125).stderr())
        .contains("only a line can name output files", "after --");
    batch.with("--", "--output-filename", "o{A}", "echo", "{A}").run().expect(0);
    assertThat(sandbox.file("o2/1/rank.0/stdout")).hasContent("2");
  }

  @Test
  void aBadLineOnStdinFailsOnce(Sandbox sandbox) {
    Outcome batch =
        sandbox
            .shell("printf -- '--bad {A}\\necho {A}\\n' | convene batch -n 1 --each A=1..3 -")
            .run();

    assertThat(batch.expect(1).lines()).containsExactlyInAnyOrder("1", "2", "3");
    assertThat(batch.stderr()).contains("3 passed, 1 failed");
  }

  @Test
  void mkdirSaysWhyItCannot(Sandbox sandbox) {
    sandbox.touch("file");

    assertThat(sandbox.convene("-n 1 --mkdir --wdir file/a true").run().expect(125).stderr())
        .contains("cannot make the directory", "file/a': not a directory");
  }

  @Test
  @Tag("long")
  void tenMillionJobsResumeInASmallHeap(Sandbox sandbox) throws IOException {
    try (Writer log = Files.newBufferedWriter(sandbox.file("log"))) {
      for (int job = 1; job < 10_000_000; job++) {
        log.write(
            "{\"version\":1,\"words\":[\"echo\",\"{A}\",\"{B}\"],\"values\":{\"A\":\""
                + job / 1000);
        log.write("\",\"B\":\"" + job % 1000 + "\"},\"status\":0}\n");
      }
    }

    Outcome batch =
        sandbox
            .shell(
                """
                cp -R "$1/bin" "$1/conf" .; ln -s "$1/lib" "$1/runtime" .
                printf '%s\\n' -Xmx48m "-Xlog:gc+init:file=$PWD/heap" >>conf/jvm.options
                bin/convene batch -n 1 --log log --resume --each A=0..9999 --each B=0..999 -- echo {A} {B}
                """)
            .with(Checkout.INSTALLED)
            .limit(Duration.ofMinutes(15))
            .run()
            .expect(0);

    assertThat(sandbox.file("heap")).content().contains("Heap Max Capacity: 48M");
    assertThat(batch.lines()).containsExactly("0 0");
    assertThat(batch.stderr()).contains("1 passed, 0 failed, 9999999 skipped");
  }
}
