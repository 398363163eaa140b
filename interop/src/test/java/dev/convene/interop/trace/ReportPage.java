package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.Point;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.interactions.WheelInput.ScrollOrigin;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * An open report.html. Its input is the browser's own pointer, wheel and keys. Times are in
 * milliseconds, and rows are those of the timeline, counted from the top.
 *
 * <p>Closing it fails if a script has failed, or if the page or a table is too wide. With {@code
 * -Dpage.screenshots=DIR}, it also leaves a screenshot there, named after the trace's folder.
 */
final class ReportPage implements AutoCloseable {
  static final String COMPUTING = "#c5dcf2";
  static final String WAITING = "#f0714b";
  static final String LEFT_WAITING = "#a8231b";
  static final String REGION = "#ecd9a0";
  static final String NOT_RECORDED = "#e9ebef";

  private final RemoteWebDriver driver;
  private final Path file;

  ReportPage(RemoteWebDriver driver, Path file) throws IOException {
    this.driver = driver;
    this.file = file;
    assertThat(Files.readString(file))
        .doesNotContain("http:", "https:")
        .contains("default-src 'none'");
    driver.get(file.toUri().toString());
  }

  /** The value of an expression, which may use the page's variables. */
  Object value(String expression, Object... arguments) {
    return driver.executeScript("return " + expression, arguments);
  }

  double number(String expression, Object... arguments) {
    return ((Number) value(expression, arguments)).doubleValue();
  }

  List<String> list(String expression, Object... arguments) {
    return ((List<?>) value(expression, arguments)).stream().map(String::valueOf).toList();
  }

  List<String> texts(String selector) {
    return list(
        "[...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector);
  }

  String text(String selector) {
    return String.join("\n", texts(selector));
  }

  /** The cells below a heading of a table. */
  List<String> column(String table, String heading) {
    int index = texts("#" + table + " th").indexOf(heading);
    assertThat(index).as("the column %s", heading).isNotNegative();
    return texts("#%s td:nth-child(%d)".formatted(table, index + 1));
  }

  ReportPage press(String button) {
    driver.findElement(By.xpath("//button[.='%s']".formatted(button))).click();
    return this;
  }

  ReportPage sort(String table, String heading) {
    driver.findElement(By.xpath("//*[@id='%s']//button[.='%s']".formatted(table, heading))).click();
    return this;
  }

  ReportPage type(CharSequence keys) {
    return perform(new Actions(driver).sendKeys(keys));
  }

  /** The first and the last moment in view. */
  List<Long> view() {
    return list("[view.from, view.to].map(ns => Math.round(ns / 1e6))").stream()
        .map(Long::valueOf)
        .toList();
  }

  /** Points at a moment in a row, and returns the tooltip. */
  String pointAt(int row, double time) {
    Point point = locate(row, time);
    return perform(new Actions(driver, Duration.ZERO).moveToLocation(point.x, point.y)).tooltip();
  }

  /** The tooltip's text, which is empty if it is hidden. */
  String tooltip() {
    return text("#tip:not([hidden])");
  }

  ReportPage drag(int row, double from, double to) {
    Point start = locate(row, from);
    Point end = locate(row, to);
    return perform(
        new Actions(driver, Duration.ZERO)
            .moveToLocation(start.x, start.y)
            .clickAndHold()
            .moveToLocation(end.x, end.y)
            .release());
  }

  /** Turns the wheel over a moment in a row, while these keys are held. */
  ReportPage scroll(int row, double time, int pixels, Keys... held) {
    Point point = locate(row, time);
    Actions actions = new Actions(driver, Duration.ZERO);
    List.of(held).forEach(actions::keyDown);
    actions.scrollFromOrigin(ScrollOrigin.fromViewport(point.x, point.y), 0, pixels);
    List.of(held).forEach(actions::keyUp);
    return perform(actions);
  }

  /** The colour at a moment, on a row's lowest line of pixels. */
  String colorAt(int row, double time) {
    return (String)
        value(
            """
            "#" + [...canvas.getContext("2d").getImageData(
                2 * projection()(arguments[1] * 1e6), 2 * (rows[arguments[0]].top + rows[arguments[0]].height) - 1, 1, 1).data]
              .slice(0, 3).map(byte => byte.toString(16).padStart(2, "0")).join("")""",
            row,
            time);
  }

  /** Runs an action, and returns the texts that it wrote on any canvas. */
  List<String> textsDrawnBy(Runnable action) {
    driver.executeScript(
        """
        window.drawn = [];
        window.fillText ??= CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function(text, x, y) {
          drawn.push(text);
          fillText.call(this, text, x, y);
        };""");
    action.run();
    return list("drawn");
  }

  /** The texts of the timeline's opening view. */
  List<String> labels() {
    return textsDrawnBy(() -> press("Reset"));
  }

  @Override
  public void close() throws IOException {
    String screenshots = System.getProperty("page.screenshots");
    if (screenshots != null) {
      Files.write(
          Path.of(screenshots, file.getParent().getFileName() + ".png"),
          driver.getScreenshotAs(OutputType.BYTES));
    }
    assertThat(driver.manage().logs().get("browser").getAll()).as("the console's errors").isEmpty();
    assertThat(
            list(
                """
        [...document.querySelectorAll("html, .scroll")]
          .filter(box => box.scrollWidth > box.clientWidth).map(box => box.firstElementChild.id)"""))
        .as("what is too wide to be seen whole")
        .isEmpty();
  }

  /** The pixel of the window in which a moment of a row lies. */
  private Point locate(int row, double time) {
    List<String> point =
        list(
            """
            (box => [box.left + Math.floor(projection()(arguments[1] * 1e6)), box.top + middle(rows[arguments[0]])])
              (canvas.getBoundingClientRect()).map(Math.floor)""",
            row,
            time);
    return new Point(Integer.parseInt(point.get(0)), Integer.parseInt(point.get(1)));
  }

  /** Chromium delivers moves of the pointer and the wheel with a frame, so this waits for two. */
  private ReportPage perform(Actions actions) {
    actions.perform();
    driver.executeAsyncScript("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
    return this;
  }
}
