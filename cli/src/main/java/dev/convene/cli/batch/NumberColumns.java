package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Finds the cells of a table that a program would likely misread as numbers: those with a decimal
 * comma, and a row of units or a spreadsheet's error among numbers.
 */
final class NumberColumns {
  private static final Pattern NUMBER = Pattern.compile("[-+]?[.,]?\\d[\\d.,]*+([eEdD][-+]?\\d+)?");

  private record Cell(long line, String value) {
    String warning(String problem) {
      return "line " + line + ": " + RawText.quoted(value) + " " + problem;
    }
  }

  private final List<String> names;

  /** The first two cells of each column that are no numbers. */
  private final List<List<Cell>> others = new ArrayList<>();

  private final List<String> commas = new ArrayList<>();
  private int rows;

  NumberColumns(List<String> names) {
    this.names = names;
    names.forEach(_ -> others.add(new ArrayList<>()));
  }

  void add(long line, List<String> values) {
    rows++;
    for (int column = 0; column < values.size(); column++) {
      String value = values.get(column);
      if (!NUMBER.matcher(value).matches()) {
        if (others.get(column).size() < 2) {
          others.get(column).add(new Cell(line, value));
        }
      } else if (commas.isEmpty() && value.indexOf(',') >= 0) {
        commas.add(
            new Cell(line, value)
                .warning("is passed on with its comma, where most programs need a decimal point"));
      }
    }
  }

  List<String> warnings() {
    List<String> all = new ArrayList<>(commas);
    for (int column = 0;
        column < names.size() && all.size() < BatchFileChecker.MAX_SHOWN;
        column++) {
      if (rows > 2 && others.get(column).size() == 1) {
        String problem =
            "is the only value of " + RawText.quoted(names.get(column)) + " that is not a number";
        all.add(others.get(column).getFirst().warning(problem));
      }
    }
    return all;
  }
}
