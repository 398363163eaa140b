package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.RecordKind;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.openqa.selenium.Keys;

/** Points at, moves, sorts and saves the report in Chromium. The logs are scripted. */
@Sandboxed
@Execution(ExecutionMode.SAME_THREAD)
class PageUseTest {
  @AutoClose private static final Browser BROWSER = new Browser();

  @Test
  void theTooltipDescribesTheCallThatFillsThePixel(Sandbox sandbox) throws IOException {
    // A pixel is about 9 ms. Each wait takes 25 ms, between calls of a microsecond.
    ScriptedJob job = new ScriptedJob(sandbox.file("thin"), 2);
    ScriptedJob.Calls waiting = job.rank(0).init(1);
    ScriptedJob.Calls late = job.rank(1).init(1);
    for (int start = 1000; start < 10_000; start += 1003) {
      waiting
          .send(start - 0.001, start, -1)
          .receive(start, start + 25, 1)
          .send(start + 25, start + 25.001, -1);
      late.send(start + 24, start + 24.001, 0);
    }
    waiting.finish(10_000, 10_001);
    late.finish(10_000, 10_001);

    try (ReportPage page = BROWSER.open(job.report())) {
      for (int start = 1000; start < 5000; start += 1003) {
        assertThat(page.pointAt(0, start + 1))
            .startsWith(
                "MPI_Recv\nrank 0 on node\nstarted at %d.%03d s\ntook 25.0 ms"
                    .formatted(start / 1000, start % 1000))
            .endsWith("waited 24.0 ms for rank 1");
      }
      assertThat(page.pointAt(1, 1024)).as("a tiny call alone").startsWith("MPI_Send\n");
      assertThat(page.pointAt(1, 1500)).isEqualTo("rank 1 on node");
    }
  }

  @Test
  void theTooltipGivesEachPeersShare(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("shares"), 10);
    ScriptedJob.Calls calls = job.rank(0).init(1);
    calls.enter("MPI_Waitall", CallCategory.WAIT, 10).as(RecordKind.CALL, 1, 0);
    calls.received(1, 1000).received(2, 5000).received(1, 2000).leave(20);
    calls.enter("MPI_Sendrecv", CallCategory.POINT_TO_POINT, 30).as(RecordKind.SEND, 1, 100);
    calls.received(2, 700).leave(40).enter("MPI_Waitall", CallCategory.WAIT, 50);
    for (int peer = 1; peer < 10; peer++) {
      calls.received(peer, 10L * peer);
    }
    calls.leave(60).finish(70, 71);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.pointAt(0, 15))
          .contains("8.00 kB\n3.00 kB from rank 1\n5.00 kB from rank 2\nin ");
      assertThat(page.pointAt(0, 35)).contains("800 B\n100 B to rank 1\n700 B from rank 2\nin ");
      assertThat(page.pointAt(0, 55))
          .contains("450 B\n90 B from rank 9\n")
          .endsWith("50 B from rank 5\n100 B from 4 other ranks");
    }
  }

  @Test
  void theOpeningViewCanBeHadAgain(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("opening"), 2);
    job.rank(0).init(900).barrier(910, 921).finish(930, 1000);
    job.rank(1).init(900).barrier(920, 921).finish(950, 1000);

    try (ReportPage page = BROWSER.open(job.report())) {
      assertThat(page.view()).containsExactly(900L, 950L);
      assertThat(page.press("+").view()).containsExactly(913L, 938L);
      assertThat(page.press("Whole run").view()).containsExactly(0L, 1000L);
      assertThat(page.press("Reset").view()).containsExactly(900L, 950L);
      assertThat(page.press("Whole run").type("0").view()).containsExactly(900L, 950L);
    }
  }

  @Test
  void anArrowWithAnEndOutOfViewIsClipped(Sandbox sandbox) throws IOException {
    ScriptedJob job = new ScriptedJob(sandbox.file("arrow"), 2);
    job.rank(0).init(1).send(300, 301, 1).finish(1001, 1002);
    job.rank(1).init(1).receive(699, 700, 0).finish(1001, 1002);

    try (ReportPage page = BROWSER.open(job.report())) {
      page.press("+").drag(0, 700, 500);
      assertThat(page.view().getFirst()).isBetween(440L, 460L);
      assertThat(arrowAt(page, 600)).as("without its tail").isCloseTo(0.75, within(0.03));
      page.drag(0, 500, 900);
      assertThat(page.view().getLast()).isBetween(540L, 560L);
      assertThat(arrowAt(page, 400)).as("without its head").isCloseTo(0.25, within(0.03));
      page.press("Reset").type("+".repeat(16));
      assertThat(arrowAt(page, 501)).as("without either").isCloseTo(0.5, within(0.03));
    }
    try (ReportPage page =
        BROWSER.open(job.report(Duration.ofMillis(350), Duration.ofMillis(650)))) {
      assertThat(page.view()).containsExactly(350L, 650L);
      assertThat(arrowAt(page, 600)).as("under --from and --to").isCloseTo(0.75, within(0.03));
    }
  }

  @Test
  void theWheelScrollsThePageAndTheTooltipFollows(Sandbox sandbox) throws IOException {
    try (ReportPage page = BROWSER.open(ScriptedJob.ring(sandbox.file("wheel"), 64, 37, 64))) {
      page.scroll(10, 600, -231, Keys.CONTROL);
      Await.until("the zoom", () -> page.view().equals(List.of(350L, 850L)));
      assertThat(page.number("scrollY")).isZero();

      assertThat(page.pointAt(10, 580)).startsWith("MPI_Barrier\nrank 10 on node8\nstarted at 551");
      assertThat(page.type(Keys.ARROW_RIGHT).tooltip()).isEqualTo("rank 10 on node8");
      assertThat(page.type(Keys.ARROW_RIGHT).tooltip()).contains("started at 651");

      List<Long> view = page.view();
      page.scroll(10, 670, 120);
      Await.until("a tooltip ten rows down", () -> page.tooltip().contains("rank 20 on"));
      assertThat(page.number("scrollY")).isEqualTo(120);
      assertThat(page.view()).isEqualTo(view);
    }
  }

  @Test
  void aSavedPictureExplainsItself(Sandbox sandbox) throws IOException {
    try (ReportPage page = BROWSER.open(ScriptedJob.ring(sandbox.file("saved"), 4, 2, 4))) {
      assertThat(page.textsDrawnBy(() -> page.press("Save as PNG")))
          .contains(
              "4 ranks on 1 host · ./solver --steps 10", "The others wait for rank 2 on node8")
          .contains("computing", "waiting for a late rank", "collective", page.text("#view"));
      BufferedImage picture = saved("solver-4-ranks-0.10s-1.10s.png");
      assertThat(picture.getHeight()).isGreaterThan((int) page.number("canvas.height") + 200);
      int[] pixels =
          picture.getRGB(
              0, 0, picture.getWidth(), picture.getHeight(), null, 0, picture.getWidth());
      assertThat(Arrays.stream(pixels).filter(pixel -> pixel == 0xfff0714b).count())
          .as("pixels in the colour of waiting")
          .isGreaterThan(pixels.length / 20);

      page.press("+").press("Save as PNG");
      assertThat(saved("solver-4-ranks-350ms-850ms.png").getWidth()).isEqualTo(picture.getWidth());
    }
  }

  @Test
  void tablesCanBeSorted(Sandbox sandbox) throws IOException {
    try (ReportPage page = BROWSER.open(ScriptedJob.ring(sandbox.file("sorted"), 64, 37, 16))) {
      assertThat(page.sort("ranks", "Others waited").column("ranks", "Rank"))
          .hasSize(64)
          .startsWith("37");
      assertThat(page.texts("#ranks .named td:first-child")).containsExactly("37");
      assertThat(page.texts("#ranks [aria-sort=descending]")).containsExactly("Others waited");
      assertThat(page.sort("ranks", "In MPI").column("ranks", "In MPI"))
          .startsWith("60%")
          .endsWith("10%");
      assertThat(page.sort("ranks", "In MPI").column("ranks", "Rank")).startsWith("37");
      assertThat(page.sort("ranks", "In MPI").column("ranks", "Rank")).startsWith("0", "1", "2");
      assertThat(page.sort("ranks", "Host").column("ranks", "Host"))
          .startsWith("node8")
          .endsWith("node11");
      assertThat(page.sort("calls", "Time").column("calls", "Call"))
          .containsExactly("MPI_Barrier", "MPI_Init", "MPI_Recv", "MPI_Finalize", "MPI_Send");
    }
  }

  /** How far the dark line is at a moment on its way from the first row to the second. */
  private static double arrowAt(ReportPage page, double time) {
    double pixelsDown =
        page.number(
            """
            canvas.getContext("2d").getImageData(2 * projection()(arguments[0] * 1e6), 2 * TOP, 1, 2 * (height - TOP))
              .data.findIndex((red, i) => i % 4 === 0 && red < 170) / 8""",
            time);
    return page.number(
        "(TOP + arguments[0] - middle(rows[0])) / (middle(rows[1]) - middle(rows[0]))", pixelsDown);
  }

  /** Chromium gives a download its name only once it is complete. */
  private static BufferedImage saved(String name) throws IOException {
    Path file = BROWSER.downloads().resolve(name);
    Await.until(name, () -> file.toFile().length() > 0);
    String screenshots = System.getProperty("page.screenshots");
    if (screenshots != null) {
      Files.write(Path.of(screenshots, name), Files.readAllBytes(file));
    }
    return ImageIO.read(file.toFile());
  }
}
