package dev.convene.interop.trace;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * One headless Chromium, 1280 pixels wide, for the tests of a class. It starts at its first use, so
 * that a test is left out if Chromium is not installed.
 */
final class Browser implements AutoCloseable {
  private static final String LISTENING = "started successfully on port ";

  private static final List<String> ARGUMENTS =
      List.of(
          "--headless",
          "--no-sandbox",
          "--disable-gpu",
          "--window-size=1280,1000",
          "--disable-smooth-scrolling",
          // No name resolves and the driver talks through a pipe, so the browser reaches no
          // address.
          "--host-resolver-rules=MAP * ~NOTFOUND",
          "--remote-debugging-pipe",
          "--no-proxy-server",
          "--disable-background-networking",
          "--disable-component-update");

  private final Sandbox sandbox = new Sandbox();
  private @Nullable RemoteWebDriver driver;

  /** Opens the report of a trace's folder. */
  ReportPage open(Path folder) throws IOException {
    if (driver == null) {
      driver = start();
    }
    return new ReportPage(driver, folder.resolve("report.html"));
  }

  /** Where saved files arrive. */
  Path downloads() {
    return sandbox.directory();
  }

  private RemoteWebDriver start() throws IOException {
    Map<String, Object> options =
        Map.of(
            "binary", Peers.debian("/usr/bin/chromium").toString(),
            "args", ARGUMENTS,
            "prefs", Map.of("download.default_directory", downloads().toString()));
    Running server =
        sandbox
            .command("timeout", "15m", Peers.debian("/usr/bin/chromedriver"), "--port=0")
            .start();
    server.await("its port", () -> server.stdout().matches("(?s).*" + LISTENING + "\\d+\\..*"));
    String port = server.stdout().split(LISTENING, 2)[1].split("\\.", 2)[0];
    return new RemoteWebDriver(
        URI.create("http://127.0.0.1:" + port).toURL(),
        new ImmutableCapabilities(
            "goog:chromeOptions", options, "goog:loggingPrefs", Map.of("browser", "SEVERE")),
        /* enableTracing= */ false);
  }

  /** Chromium's children overwrite their environment, so the sandbox alone would miss them. */
  @Override
  public void close() {
    List<ProcessHandle> children =
        sandbox.processes().stream().flatMap(ProcessHandle::descendants).distinct().toList();
    try (sandbox) {
      if (driver != null) {
        driver.quit();
      }
      children.forEach(ProcessHandle::destroyForcibly);
      // A process that has ended has no command, even before it is reaped.
      Await.until(
          "the end of Chromium",
          () -> children.stream().allMatch(child -> child.info().command().isEmpty()));
    }
  }
}
