package dev.convene.interop.stalls;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cgroup;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Ranks that do not end when they are told to. The cgroup freezer puts one in state D. */
@Sandboxed
class EndingsTest {
  /** Rank 0 prints its pid and waits. Rank 1 exits with 3 when the file "go" exists. */
  private static final String RANKS =
      "((CONVENE_RANK)) && { await go; exit 3; }; echo $$; exec sleep 80";

  private static String freezeRankZero(Running job, Cgroup freezer, Sandbox sandbox) {
    job.awaitLines(1).await("a rank that sleeps", () -> rankZero(sandbox).isPresent());
    freezer.freeze(rankZero(sandbox).orElseThrow());
    return job.stdout().strip();
  }

  private static Optional<ProcessHandle> rankZero(Sandbox sandbox) {
    return sandbox.processes("sleep").stream()
        .filter(each -> ProcFs.read(each, "cmdline").contains("80"))
        .findFirst();
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void aFailureIsToldAtOnceAndARankInStateDIsLeftBehind(Where where, Sandbox sandbox) {
    try (Cgroup freezer = Cgroup.freezer()) {
      Running running = where.convene(sandbox, "--grace 3 " + where.hosts(2)).script(RANKS).start();
      String pid = freezeRankZero(running, freezer, sandbox);
      sandbox.touch("go");

      List<String> notices = running.finish().expect(3).notices();

      String failure = "convene: rank 1 on " + where.host() + " exited with code 3";
      assertThat(notices).startsWith(failure + "; ending the job").endsWith(failure);
      assertThat(notices.get(notices.size() - 2))
          .startsWith(
              "convene: left rank 0 behind on %s: pid %s is in state D (disk sleep"
                  .formatted(where.host(), pid))
          .endsWith("7 s after SIGKILL");
      assertThat(rankZero(sandbox)).isPresent();
      freezer.thaw();
      where.awaitNothingLeft(sandbox);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void aPoolStopsThoughARankIsInStateD(Where where, Sandbox sandbox) {
    try (Cgroup freezer = Cgroup.freezer()) {
      where.convene(sandbox, "pool start p " + where.hosts(2)).run().expect(0);
      Running job = where.convene(sandbox, "--pool p --grace 1").script(RANKS).start();
      String left =
          "left rank 0 behind on "
              + where.host()
              + ": pid "
              + freezeRankZero(job, freezer, sandbox);

      where.convene(sandbox, "pool stop p").run().expect(0);

      assertThat(job.finish().expect(125).stderr()).contains(left, "was stopped");
      assertThat(where.convene(sandbox, "pool log p").run().expect(0).stdout()).contains(left);
      freezer.thaw();
      where.awaitNothingLeft(sandbox);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theLastMessageAgreesWithTheStatusWhenASignalFollowsAFailure(Where where, Sandbox sandbox) {
    Running running =
        where
            .convene(sandbox, "--event-log events --grace 80 " + where.hosts(2))
            .script(
                "((CONVENE_RANK)) && { await deaf; exit 3; }; trap '' TERM INT; : >deaf; await go")
            .start()
            .awaitStderr("rank 1 on " + where.host() + " exited with code 3; ending the job");

    running
        .signal("INT")
        .await(
            "the signal",
            () ->
                unchecked(() -> Files.readString(sandbox.file("events")))
                    .contains("pool-signalled"));
    sandbox.touch("go");

    assertThat(running.finish().expect(130).notices().getLast())
        .isEqualTo("convene: SIGINT came while the job was ending, so the status is 130");
  }
}
