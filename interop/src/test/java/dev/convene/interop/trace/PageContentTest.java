package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.RecordKind;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What the report shows in Chromium for each kind of job. The logs are scripted. */
@Sandboxed
@Execution(ExecutionMode.SAME_THREAD)
class PageContentTest {
  @AutoClose private static final Browser BROWSER = new Browser();

  @Test
  void aWaitForARankInMpiInitIsShownAndChargedToNoRank(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("init"), 2);
    job.rank(0).init(100).receive(100, 501, 1).finish(600, 601);
    job.rank(1).init(490).send(500, 501, 0).finish(600, 601);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.colorAt(0, 300)).isEqualTo(ReportPage.WAITING);
      assertThat(page.pointAt(0, 300))
          .endsWith("waited 400 ms for rank 1, which was in MPI_Init for 390 ms of that");
      assertThat(page.column("ranks", "Waited")).containsExactly("400 ms", "0");
      assertThat(page.column("ranks", "Others waited")).containsExactly("0", "10.0 ms");
    }
  }

  @Test
  void aWaitInMpiFinalizeIsChargedThoughTheLateRankLeavesFirst(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("finalize"), 2);
    job.rank(0).init(100).barrier(100, 101).finish(200, 602);
    job.rank(1).init(100).barrier(100, 101).finish(600, 601);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.text("#verdict")).isEqualTo("The others wait for rank 1 on node");
      assertThat(page.colorAt(0, 400)).isEqualTo(ReportPage.WAITING);
      assertThat(page.column("ranks", "Others waited")).containsExactly("0", "400 ms");
    }
  }

  @Test
  void theHeadingAndTheTableOfAHungJobAgree(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("hung"), 4);
    job.rank(0, "node0.rack12.cluster.example", 1 << 20)
        .init(100)
        .enter("MPI_Recv", CallCategory.POINT_TO_POINT, 200)
        .as(RecordKind.CALL, 2, 0);
    job.rank(1, "node0.rack12.cluster.example", 1 << 20).init(100).enterFinalize(400);
    job.rank(2, "node1.rack12.cluster.example", 1 << 20).init(100).send(999, 1000, -1);
    job.rank(3, "node1.rack12.cluster.example", 1 << 20)
        .init(100)
        .enter("MPI_Abort", CallCategory.LIFECYCLE, 900);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.text("#verdict")).isEqualTo("Ranks 0-1 were left waiting in MPI");
      assertThat(page.text("#detail")).startsWith("Calls that never returned took 1.40 s in all");
      assertThat(page.texts("#ranks .named td:first-child")).containsExactly("0", "1");
      assertThat(page.column("ranks", "Left waiting"))
          .containsExactly("800 ms", "600 ms", "0", "0");
      assertThat(page.column("ranks", "In MPI")).containsExactly("89%", "67%", "0%", "0%");
      assertThat(
              page.list(
                  "[...document.querySelectorAll('#ranks i:last-child')].map(bar => Math.round(parseFloat(bar.style.width)))"))
          .containsExactly("89", "67", "0", "0");
      assertThat(page.colorAt(0, 950)).isEqualTo(ReportPage.LEFT_WAITING);
      assertThat(page.colorAt(1, 950)).isEqualTo(ReportPage.LEFT_WAITING);
      assertThat(page.colorAt(3, 950)).isNotEqualTo(ReportPage.LEFT_WAITING);
      assertThat(page.pointAt(0, 950)).contains("took 800 ms, and never returned\nwith rank 2");
    }
  }

  @Test
  void regionsNestBelowTheirRank(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("regions"), 12);
    for (int rank = 0; rank < 12; rank++) {
      ScriptedJob.Calls calls = job.rank(rank).init(10);
      int work = 50 + rank % 4 * 10;
      for (int step = 0; step < 5; step++) {
        int start = 10 + 100 * step;
        calls.region(
            "step",
            start,
            start + 100,
            () ->
                calls
                    .region(
                        "update cells",
                        start,
                        start + work,
                        () -> nest(calls, 3, start + 5, start + 40))
                    .barrier(start + work, start + 90));
      }
      calls.finish(510, 511);
    }

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.labels()).contains("rank 0", "rank 3", "step", "update cells");
      assertThat(page.colorAt(2, 50)).isEqualTo(ReportPage.REGION);
      assertThat(page.text("#view"))
          .contains("Regions that nest more than 4 deep are only in trace.json");
      assertThat(page.column("calls", "Call")).contains("step", "update cells");
      assertThat(page.pointAt(7, 150))
          .isEqualTo("update cells\nrank 1 on node\nstarted at 110.0 ms\ntook 60.0 ms");
    }
  }

  @Test
  void eachThreadHasItsRow(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("threads"), 2);
    ScriptedJob.Calls main = job.rank(0).init(10);
    main.newThread().receive(20, 61, 1);
    main.newThread().region("pack", 30, 80, () -> {});
    main.finish(100, 101);
    job.rank(1).init(10).send(60, 61, 0).finish(100, 101);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.labels()).containsSubsequence("rank 0", "thread 1", "thread 2", "rank 1");
      assertThat(page.colorAt(0, 40)).isEqualTo(ReportPage.COMPUTING);
      assertThat(page.colorAt(1, 40)).isEqualTo(ReportPage.WAITING);
      assertThat(page.pointAt(3, 40)).startsWith("pack\nrank 0 on node, thread 2\n");
      assertThat(page.pointAt(1, 40)).startsWith("MPI_Recv\nrank 0 on node, thread 1\n");
    }
  }

  @Test
  void hostsAreNamedBesideTheirRanks(Sandbox sandbox) throws IOException {
    try (ReportPage page = BROWSER.open(ScriptedJob.ring(sandbox.file("hosts"), 6, 3, 2))) {
      assertThat(page.text("#setting")).isEqualTo("6 ranks on 3 hosts");
      assertThat(page.labels())
          .containsSequence(
              "rank 0", "node8", "rank 1", "rank 2", "node9", "rank 3", "rank 4", "node10");
      assertThat(page.column("ranks", "Host"))
          .containsExactly("node8", "node8", "node9", "node9", "node10", "node10");
    }
  }

  @Test
  void whatAFullLogLacksIsNotShownAsComputing(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("full"), 2);
    ScriptedJob.Calls busy = job.rank(0, "node", 128 << 10).init(10);
    for (int time = 10; time < 2000; time++) {
      busy.send(time, time + 0.25, -1);
    }
    busy.finish(2000, 2001);
    job.rank(1).init(10).finish(2000, 2001);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.text("#notes")).startsWith("Rank 0 reached --trace-limit");
      assertThat(page.column("calls", "Count")).startsWith("1,990");
      assertThat(page.texts("#timeline-legend span")).contains("not recorded");
      assertThat(page.text("#comms-hint"))
          .isEqualTo("Calls after a log was full are not counted here.");
      assertThat(page.text("#traffic-hint")).endsWith("before the logs were full.");
      assertThat(page.colorAt(0, 1900)).isEqualTo(ReportPage.NOT_RECORDED);
      assertThat(page.colorAt(1, 1900)).isEqualTo(ReportPage.COMPUTING);
      assertThat(page.pointAt(0, 1900)).endsWith("not recorded: the log was full");
    }
  }

  @Test
  @Tag("long")
  void mergedCallsSayHowManyTheyAreAndALongOneStaysAlone(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("merged"), 2);
    ScriptedJob.Calls busy = job.rank(0).init(10);
    for (int call = 0; call < 110_000; call++) {
      busy.send(10 + call * 0.01, 10.004 + call * 0.01, -1);
    }
    busy.receive(1110, 1301, 1).finish(1310, 1311);
    job.rank(1).init(10).send(1300, 1301, 0).finish(1310, 1311);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.pointAt(0, 1200)).startsWith("MPI_Recv\n").contains("8 B from rank 1");
      assertThat(page.pointAt(0, 660))
          .startsWith("2 calls, the longest MPI_Send\n")
          .endsWith("took 8.00 µs of 14.0 µs, 16 B");
      assertThat(page.type("+".repeat(10)).text("#view"))
          .contains("Calls within 16.0 µs are merged");
    }
  }

  @Test
  @Tag("long")
  void callsWithManyPeersDoNotMakeALargePage(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("peers"), 7);
    ScriptedJob.Calls calls = job.rank(0).init(1);
    for (int call = 1; call <= 99_000; call++) {
      calls.enter("MPI_Waitall", CallCategory.WAIT, call);
      for (int peer = 1; peer < 7; peer++) {
        calls.received(peer, 1_000_000L + call);
      }
      calls.leave(call + 0.5);
    }

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(Files.size(sandbox.file("peers/report.html"))).isLessThan(10_000_000);
      assertThat(page.number("sum(rows[0].spans.map(span => span.calls))")).isEqualTo(99_001);
    }
  }

  @Test
  void eachOf256RanksCanBeFound(Sandbox sandbox) throws IOException {
    try (ReportPage page = BROWSER.open(ScriptedJob.ring(sandbox.file("256"), 256, 137, 32))) {
      assertThat(page.text("#verdict")).isEqualTo("The others wait for rank 137 on node12");
      assertThat(page.labels())
          .contains("rank 0", "rank 137", "rank 248", "node15")
          .doesNotContain("rank 136");
      assertThat(page.column("ranks", "Rank")).hasSize(256);
      assertThat(page.text("#traffic-hint")).endsWith("Each row and column adds up 3 ranks.");
      assertThat(page.colorAt(137, 180)).isEqualTo(ReportPage.COMPUTING);
      assertThat(page.colorAt(138, 180)).isEqualTo(ReportPage.WAITING);
      assertThat(page.pointAt(137, 180)).isEqualTo("rank 137 on node12");
      assertThat(page.pointAt(138, 180)).startsWith("MPI_Recv\nrank 138 on node12\n");
    }
  }

  private static void nest(ScriptedJob.Calls calls, int levels, int start, int end) {
    if (levels > 0) {
      calls.region(
          "level " + levels, start, end, () -> nest(calls, levels - 1, start + 3, end - 3));
    }
  }
}
