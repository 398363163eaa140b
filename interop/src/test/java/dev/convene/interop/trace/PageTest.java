package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The report in Chromium, with {@code src/test/js/visit.js} as its reader. */
@Sandboxed
class PageTest {
  @Test
  void theSlowStageOfAPipelineIsNamedAndShown(Sandbox sandbox) throws IOException {
    Outcome job =
        sandbox
            .convene("--trace t -n 4")
            .with(Mpi.OPEN_MPI_4.compile("traced"), "slow")
            .run()
            .expect(0);

    assertThat(job.notices())
        .hasSize(3)
        .element(1)
        .asString()
        .contains("the others wait for rank 1 on");
    assertThat(TraceResults.in(sandbox).summary().at("/waitedFor/seconds").asDouble())
        .isGreaterThan(2);

    JsonNode seen = visit(sandbox);
    assertThat(seen.get("verdict").asText()).startsWith("The others wait for rank 1 on");
    assertThat(seen.get("culprit").asText()).isEqualTo("1");
    assertThat(seen.get("ranks")).hasSize(4);
    assertThat(seen.at("/waitingByRank/3").asDouble())
        .isGreaterThan(seen.at("/waitingByRank/1").asDouble() + 0.1);
    assertThat(seen.get("tips").asText()).contains("MPI_Recv\nrank 3 on", "for rank 1");
    assertThat(seen.get("zoomed").asDouble()).isLessThan(seen.get("opened").asDouble() / 2);
    assertThat(seen.get("whole").asDouble()).isGreaterThan(seen.get("opened").asDouble());
    assertThat(seen.get("traffic").asText()).startsWith("36 B in 9 point-to-point messages");
  }

  @Test
  void namesFromTheProgramStayText(Sandbox sandbox) throws IOException {
    String argument = "<img src=x onerror=alert(1)><!--<script>";
    sandbox
        .convene("--trace t -n 4")
        .with(Mpi.MPICH_4.compile("pattern"), argument)
        .run()
        .expect(0);
    JsonNode seen = visit(sandbox);

    assertThat(seen.get("command").asText()).endsWith(argument);
    assertThat(seen.get("comms"))
        .hasSize(7)
        .anyMatch(row -> row.asText().contains(PatternTest.TWIN));
    assertThat(seen.get("strangers").asInt()).isZero();
  }

  @Test
  void aLongTraceMakesASmallPage(Sandbox sandbox) throws IOException {
    sandbox
        .convene("--trace t -n 4")
        .with(Mpi.OPEN_MPI_4.compile("traced"), "many", 40_000)
        .run()
        .expect(0);
    JsonNode seen = visit(sandbox);

    assertThat(Files.size(sandbox.file("t/report.html"))).isLessThan(10_000_000);
    assertThat(seen.get("spans").asInt()).isLessThanOrEqualTo(100_000);
    assertThat(seen.get("calls").asInt()).isEqualTo(4 * (3 * 40_000 + 2));
  }

  private static JsonNode visit(Sandbox sandbox) throws IOException {
    String page = Files.readString(sandbox.file("t/report.html"));
    assertThat(page).doesNotContain("http:", "https:").contains("default-src 'none'");
    String visitor = Files.readString(Checkout.PROGRAMS.resolve("js/visit.js"));
    Path copy =
        sandbox.write(
            "visit.html",
            page.replace(
                    "<body>",
                    "<body><script>errors = []; onerror = text => errors.push(text)</script>")
                .replace("</body>", "<script>" + visitor + "</script></body>"));
    String dom =
        sandbox
            .command(
                Peers.debian("/usr/bin/chromium"), "--headless", "--no-sandbox", "--disable-gpu")
            .with("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
            .with("--window-size=1280,1000", "--dump-dom", copy.toUri())
            .run()
            .expect(0)
            .stdout();
    assertThat(dom).contains("data-seen=");
    String encoded = dom.split("data-seen=\"", 2)[1].split("\"", 2)[0];
    JsonNode seen = new ObjectMapper().readTree(URLDecoder.decode(encoded, StandardCharsets.UTF_8));
    assertThat(seen.get("errors")).isEmpty();
    return seen;
  }
}
