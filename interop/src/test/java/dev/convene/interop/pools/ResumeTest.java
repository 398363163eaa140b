package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An interrupted batch loses no job, and repeats none that it has logged as passed. */
@Sandboxed
class ResumeTest {
  private static final String BATCH = "batch -H localhost:3 -n 1 --log log --resume jobs";

  @Test
  void killedAgainAndAgainWhileLinesAreAdded(Sandbox sandbox) {
    List<String> jobs = new ArrayList<>(IntStream.range(0, 300).mapToObj(ResumeTest::job).toList());
    // This job keeps every run except the last from finishing.
    jobs.add("await go");
    for (int round = 1; round <= 4; round++) {
      jobs.addFirst(job(1000 + round));
      sandbox.write("jobs", String.join("\n", jobs));
      List<String> passed = passed(sandbox);
      sandbox.write("ran", "");
      int goal = Math.min(300, passed.size() + 30);

      sandbox
          .convene(BATCH)
          .start()
          .await("progress", () -> passed(sandbox).size() >= goal)
          .signal("KILL")
          .finish()
          .expect(137);

      sandbox.awaitNoProcess();
      assertThat(Pools.lines(sandbox, "ran")).noneMatch(passed::contains);
      assertThat(passed(sandbox))
          .filteredOn(id -> !passed.contains(id))
          .isSubsetOf(Pools.lines(sandbox, "ran"));
    }
    sandbox.touch("go");

    assertThat(sandbox.convene(BATCH).run().expect(0).stderr())
        .contains("skipped as passed before");

    assertThat(passed(sandbox)).hasSize(304).doesNotHaveDuplicates();
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @ValueSource(strings = {"truncate -s -2 log", "truncate -s -2 log; truncate -s +99 log"})
  void aTornLineDoesNotCount(String damage, Sandbox sandbox) {
    sandbox.write("jobs", job(1));
    sandbox.convene(BATCH).run().expect(0);
    sandbox.write("jobs", job(1) + "\n" + job(2));
    sandbox.convene(BATCH).run().expect(0);
    sandbox.shell(damage).run().expect(0);

    sandbox.convene(BATCH).run().expect(0);
    sandbox.convene(BATCH).run().expect(0);

    assertThat(Pools.lines(sandbox, "ran")).containsExactly("1", "2", "2");
  }

  @Test
  void equalLinesAreCountedAndAnyBytesAreKnownAgain(Sandbox sandbox) {
    Command addAndRun =
        sandbox.shell("printf 'sh -c \"echo >>ran\" caf\\xe9 🙂\\n' >>jobs; convene " + BATCH);

    addAndRun.run().expect(0);

    assertThat(addAndRun.run().expect(0).stderr()).contains("1 passed, 0 failed, 1 skipped");
    assertThat(Pools.lines(sandbox, "ran")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "batch, KILL, 137, ''",
    "batch, TERM, 143, SIGTERM",
    "pool, KILL, 125, lost the pool",
    "pool, TERM, 125, was stopped"
  })
  @Tag("long")
  void inALastingPool(String victim, String signal, int status, String cause, Sandbox sandbox) {
    ProcessHandle pool = Pools.start(sandbox, 2);
    sandbox.write("jobs", job(1) + "\n" + "sh -c 'test -e go || exec sleep 600'\n".repeat(50));
    Command command = sandbox.convene("batch --pool p -n 1 --retries 2 --log log --resume jobs");
    Running batch = command.start().await("a pass", () -> passed(sandbox).size() == 1);
    Pools.awaitSleepers(sandbox, 2);
    assertThat(command.run().expect(125).stderr()).contains("another batch");

    sandbox
        .shell("kill -" + signal + " " + (victim.equals("pool") ? pool.pid() : batch.pid()))
        .run()
        .expect(0);

    Outcome cut = batch.finish().expect(status);
    if (!cause.isEmpty()) {
      assertThat(cut.notices()).hasSize(2);
      assertThat(cut.stderr()).contains(cause, "1 passed, 0 failed, 50 not run");
    }
    Pools.awaitSleepers(sandbox, 0);
    assertThat(Pools.lines(sandbox, "log")).hasSize(1);
    if (victim.equals("pool")) {
      Await.until("the end of the pool", () -> sandbox.processes().isEmpty());
      Pools.start(sandbox, 2);
    }
    sandbox.touch("go");
    assertThat(command.run().expect(0).stderr()).contains("50 passed, 0 failed, 1 skipped");
    Pools.stop(sandbox);
  }

  private static String job(int id) {
    return "sh -c 'echo " + id + " >>ran'";
  }

  private static List<String> passed(Sandbox sandbox) {
    return Pools.lines(sandbox, "log").stream()
        .filter(line -> line.matches(".*echo.*\"status\":0,.*}"))
        .map(line -> line.replaceAll(".*echo (\\d+).*", "$1"))
        .toList();
  }
}
