package dev.convene.runtime.client.batch;

import dev.convene.runtime.job.JobException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The values of {@code FIRST..LAST} or {@code FIRST..LAST..STEP}. They are computed in whole units
 * of the last decimal place, so none has a rounding error.
 *
 * @param step negative if the range counts down
 * @param scale the decimal places of each value
 * @param digits the least digits before the point
 */
record NumberRange(
    String source, String name, long first, long step, long size, int scale, int digits)
    implements Axis {
  private static final String NUMBER = "(-?\\d{1,18}(?:\\.\\d{1,18})?)";
  private static final Pattern ONE = Pattern.compile(NUMBER);
  private static final Pattern RANGE =
      Pattern.compile(NUMBER + "\\.\\." + NUMBER + "(?:\\.\\." + NUMBER + ")?");

  /** The difference of two such numbers fits in a long. */
  private static final int MAX_PRECISION = 18;

  /** Empty if the text does not have the form of a range. */
  static Optional<Axis> parse(String source, String name, String text) throws JobException {
    Matcher parts = RANGE.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    BigDecimal from = new BigDecimal(parts.group(1));
    BigDecimal to = new BigDecimal(parts.group(2));
    BigDecimal by = parts.group(3) == null ? BigDecimal.ONE : new BigDecimal(parts.group(3));
    int scale = Math.max(by.scale(), Math.max(from.scale(), to.scale()));
    if (scale > 0 && parts.group(3) == null) {
      throw new JobException(source + ": a range of decimals needs a step, as in 0.5..2.0..0.25");
    } else if (by.signum() == 0 || (by.signum() < 0 && from.compareTo(to) < 0)) {
      throw new JobException(source + ": with that step, the range never reaches its end");
    }
    long first = units(source, from, scale);
    long distance = units(source, to, scale) - first;
    long step = units(source, by.abs(), scale) * (distance < 0 ? -1 : 1);
    int digits = Math.max(padding(parts.group(1)), padding(parts.group(2)));
    return Optional.of(
        new NumberRange(source, name, first, step, distance / step + 1, scale, digits));
  }

  private static long units(String source, BigDecimal number, int scale) throws JobException {
    BigDecimal scaled = number.setScale(scale);
    if (scaled.precision() > MAX_PRECISION) {
      throw new JobException(source + ": a range's numbers may have " + MAX_PRECISION + " digits");
    }
    return scaled.unscaledValue().longValueExact();
  }

  /** The digits before the point of a number that starts with a needless zero, and else 0. */
  private static int padding(String number) {
    String whole = number.replace("-", "").split("\\.", 2)[0];
    return whole.length() > 1 && whole.startsWith("0") ? whole.length() : 0;
  }

  @Override
  public List<String> names() {
    return List.of(name);
  }

  @Override
  public String value(long row, int column) {
    long units = first + row * step;
    String plain = BigDecimal.valueOf(Math.abs(units), scale).toPlainString();
    int whole = plain.length() - (scale == 0 ? 0 : scale + 1);
    return (units < 0 ? "-" : "") + "0".repeat(Math.max(0, digits - whole)) + plain;
  }

  @Override
  public boolean alwaysIdentifies() {
    return true;
  }

  @Override
  public Repeat repeat(long row, Set<String> compared) {
    return new Repeat(row, 0, 1);
  }

  @Override
  public long find(Map<String, String> values) {
    String text = values.getOrDefault(name, "");
    if (!ONE.matcher(text).matches()) {
      return -1;
    }
    // A number that overflows gives some row whose value is another.
    long row = (new BigDecimal(text).unscaledValue().longValue() - first) / step;
    return row >= 0 && row < size && value(row, 0).equals(text) ? row : -1;
  }
}
