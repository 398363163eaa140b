package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Comparator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The reports of real MPI jobs in Chromium. */
@Sandboxed
@Execution(ExecutionMode.SAME_THREAD)
class PageTest {
  @AutoClose private static final Browser BROWSER = new Browser();

  @Test
  void theSlowStageOfAPipelineIsNamedAndShown(Sandbox sandbox) throws IOException {
    Outcome job =
        sandbox
            .convene("--trace t -n 4")
            .with(Mpi.OPEN_MPI_4.compile("traced"), "slow")
            .run()
            .expect(0);

    assertThat(job.notices())
        .hasSize(4)
        .element(1)
        .asString()
        .contains("the others wait for rank 1 on");
    assertThat(TraceResults.in(sandbox).summary().at("/waitedFor/seconds").asDouble())
        .isGreaterThan(2);

    try (ReportPage page = BROWSER.open(sandbox.file("t"))) {
      assertThat(page.text("#verdict")).startsWith("The others wait for rank 1 on");
      assertThat(page.texts(".named td:first-child")).containsExactly("1");
      assertThat(page.column("ranks", "Rank")).hasSize(4);
      double time =
          page.number(
                  "(span => span.start + span.waited / 2)(rows[3].spans.toSorted((a, b) => b.waited - a.waited)[0])")
              / 1e6;
      assertThat(page.colorAt(3, time)).isEqualTo(ReportPage.WAITING);
      assertThat(page.pointAt(3, time))
          .contains("MPI_Recv\nrank 3 on", "4 B from rank 2", "for rank 1");
      assertThat(page.text("#traffic-hint")).startsWith("36 B in 9 point-to-point messages");
    }
  }

  @Test
  void namesFromTheProgramStayText(Sandbox sandbox) throws IOException {
    String argument = "<img src=x onerror=alert(1)><!--<script>";
    sandbox
        .convene("--trace t -n 4")
        .with(Mpi.MPICH_4.compile("pattern"), argument)
        .run()
        .expect(0);
    try (ReportPage page = BROWSER.open(sandbox.file("t"))) {
      assertThat(page.text("#command")).endsWith(argument);
      assertThat(page.column("comms", "Name"))
          .hasSize(7)
          .anyMatch(name -> name.contains(PatternTest.TWIN));
      assertThat(page.texts("img, main b, code *")).isEmpty();
      assertThat(page.sort("comms", "Calls").column("comms", "Calls"))
          .map(Integer::valueOf)
          .isSortedAccordingTo(Comparator.reverseOrder());
    }
  }

  @Test
  void aLongTraceMakesASmallPage(Sandbox sandbox) throws IOException {
    sandbox
        .convene("--trace t -n 4")
        .with(Mpi.OPEN_MPI_4.compile("traced"), "many", 40_000)
        .run()
        .expect(0);
    try (ReportPage page = BROWSER.open(sandbox.file("t"))) {
      assertThat(Files.size(sandbox.file("t/report.html"))).isLessThan(10_000_000);
      assertThat(page.number("sum(rows.map(row => row.spans.length))"))
          .isLessThanOrEqualTo(100_000);
      assertThat(page.number("sum(rows.flatMap(row => row.spans).map(span => span.calls))"))
          .isEqualTo(4 * (3 * 40_000 + 2));
    }
  }
}
