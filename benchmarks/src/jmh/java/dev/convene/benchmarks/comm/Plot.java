package dev.convene.benchmarks.comm;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;

/** A line chart over message sizes, as SVG. The first series is drawn boldest and on top. */
final class Plot {
  private static final int WIDTH = 720;
  private static final int HEIGHT = 400;
  private static final int LEFT = 64;
  private static final int RIGHT = WIDTH - 32;
  private static final int TOP = 52;
  private static final int BOTTOM = HEIGHT - 56;
  private static final List<String> COLORS = List.of("#d55e00", "#0072b2", "#009e73");
  private static final List<String> DASHES = List.of("none", "7 3", "2 3");

  private final List<Integer> sizes;
  private final List<List<Double>> series;
  private final boolean logarithmic;
  private final StringBuilder svg = new StringBuilder();

  // The vertical axis, in powers of ten if it is logarithmic.
  private final double low;
  private final double step;
  private final int steps;

  Plot(List<Integer> sizes, List<List<Double>> series, boolean logarithmic) {
    this.sizes = sizes;
    this.series = series;
    this.logarithmic = logarithmic;
    DoubleSummaryStatistics range =
        series.stream().flatMap(List::stream).mapToDouble(this::scaled).summaryStatistics();
    low = logarithmic ? Math.floor(range.getMin()) : 0;
    step = logarithmic ? 1 : roundStep(range.getMax() / 6);
    steps = (int) Math.ceil((range.getMax() - low) / step);
  }

  String toSvg(String title, List<String> names) {
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d' height='%2$d'",
        WIDTH, HEIGHT);
    add("font-family='sans-serif' font-size='13' fill='#333'>");
    add("<title>%s</title><rect width='100%%' height='100%%' fill='white'/>", title);
    add("<text x='%d' y='28' font-size='16' font-weight='bold'>%s</text>", LEFT, title);
    drawAxes();
    for (int i = series.size() - 1; i >= 0; i--) {
      drawSeries(i, names.get(i));
    }
    add("</svg>");
    return svg.toString();
  }

  private void drawAxes() {
    for (int i = 0; i <= steps; i++) {
      double at = low + i * step;
      BigDecimal label = new BigDecimal(logarithmic ? Math.pow(10, at) : at, new MathContext(3));
      add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y(at), RIGHT);
      add(
          "<text x='%d' y='%.1f' text-anchor='end'>%s</text>",
          LEFT - 8, y(at) + 4, label.stripTrailingZeros().toPlainString());
    }
    for (long size = 1; size <= sizes.getLast(); size *= 16) {
      String label =
          size < 1 << 10
              ? size + " B"
              : size < 1 << 20 ? (size >> 10) + " KB" : (size >> 20) + " MB";
      add("<path d='M%.1f %dV%d' stroke='#eee'/>", x(size), TOP, BOTTOM);
      add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(size), BOTTOM + 20, label);
    }
    add(
        "<text x='%d' y='%d' text-anchor='middle'>message size</text>",
        (LEFT + RIGHT) / 2, HEIGHT - 14);
  }

  private void drawSeries(int index, String name) {
    String color = COLORS.get(index);
    int legend = TOP + 20 + 20 * index;
    StringBuilder path = new StringBuilder("M" + (LEFT + 16) + " " + legend + "h32");
    for (int i = 0; i < sizes.size(); i++) {
      double x = x(sizes.get(i));
      double y = y(scaled(series.get(index).get(i)));
      path.append(String.format(Locale.ROOT, "%s%.1f %.1f", i == 0 ? "M" : "L", x, y));
      add("<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>", x, y, color);
    }
    add(
        "<path d='%s' fill='none' stroke='%s' stroke-width='%d' stroke-dasharray='%s'/>",
        path, color, index == 0 ? 3 : 2, DASHES.get(index));
    add("<text x='%d' y='%d'>%s</text>", LEFT + 56, legend + 4, name);
  }

  private double scaled(double value) {
    return logarithmic ? Math.log10(value) : value;
  }

  private double x(long size) {
    return LEFT + (RIGHT - LEFT) * Math.log((double) size) / Math.log(sizes.getLast());
  }

  private double y(double scaled) {
    return BOTTOM - (BOTTOM - TOP) * (scaled - low) / (steps * step);
  }

  /** The next 1, 2 or 5 times a power of ten. */
  private static double roundStep(double least) {
    double power = Math.pow(10, Math.floor(Math.log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
