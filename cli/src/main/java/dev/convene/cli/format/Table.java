package dev.convene.cli.format;

import dev.convene.buffer.bytes.RawText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Rows of text in columns. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;

  public Table(String... headings) {
    widths = new int[headings.length];
    add((Object[]) headings);
  }

  /** Widens the columns for cells that are yet to come. */
  public void fit(Object... cells) {
    add(cells);
    rows.removeLast();
  }

  /** Returns the rows so far and forgets them, so that a long table can be printed in parts. */
  public String drain() {
    String text = toString();
    rows.clear();
    return text;
  }

  /** Such as {@code 1 job} or {@code 2 jobs}. */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** Such as {@code 0:07} or {@code 1:02:03}. */
  public static String time(Duration time) {
    return time.toHours() > 0
        ? String.format(
            Locale.ROOT, "%d:%02d:%02d", time.toHours(), time.toMinutesPart(), time.toSecondsPart())
        : String.format(Locale.ROOT, "%d:%02d", time.toMinutes(), time.toSecondsPart());
  }

  public void add(Object... cells) {
    List<String> row = new ArrayList<>(cells.length);
    for (Object cell : cells) {
      row.add(RawText.printable(cell.toString()));
      widths[row.size() - 1] = Math.max(widths[row.size() - 1], row.getLast().length());
    }
    rows.add(row);
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (List<String> row : rows) {
      for (int column = 0; column < row.size() - 1; column++) {
        text.append(row.get(column)).repeat(' ', widths[column] - row.get(column).length() + 2);
      }
      text.append(row.getLast()).append('\n');
    }
    return text.toString();
  }
}
