package dev.convene.cli.batch;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.FieldModifier;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.client.batch.ValueTable;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.LineReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the table of {@code --params}, as a spreadsheet saves it. No other class loads FastCSV. */
final class ParameterTable {
  private static final int MAX_ROWS = 1_000_000;
  private static final int MAX_CELLS = 4_000_000;
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t');

  /** A first line with which Excel is told the separator. */
  private static final Pattern SEPARATOR_LINE = Pattern.compile("\"?sep=([,;\t|])\"?(?=[\r\n])");

  /** Blanks around a value count only inside quotes. */
  private static final FieldModifier STRIP =
      new FieldModifier() {
        @Override
        public String modify(long line, int column, boolean quoted, String cell) {
          return quoted ? cell : cell.strip();
        }
      };

  private final String file;
  private final String text;

  private ParameterTable(String file, String text) {
    this.file = file;
    this.text = text;
  }

  static ValueTable read(String flag, String file, byte[] bytes, Consumer<String> warn)
      throws JobException {
    String text = LineReader.text(file, bytes);
    if (text.indexOf(0) >= 0) {
      throw new JobException(
          RawText.quoted(file) + " is not text, since it has a NUL byte; save the table as CSV");
    }
    Matcher told = SEPARATOR_LINE.matcher(text);
    boolean isTold = told.lookingAt();
    ParameterTable table = new ParameterTable(file, isTold ? text.substring(told.end()) : text);
    char separator = isTold ? told.group(1).charAt(0) : table.findSeparator();
    try {
      return table.read(flag + " " + RawText.quoted(file), separator, warn);
    } catch (CsvParseException e) {
      String cause = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
      throw new JobException(
          RawText.quoted(file) + " is not valid CSV: " + RawText.printable(cause));
    }
  }

  /** The one that divides the header into the most names. */
  private char findSeparator() throws JobException {
    char best = SEPARATORS.getFirst();
    int most = 0;
    boolean tied = false;
    for (char separator : SEPARATORS) {
      int count = headerSize(separator);
      tied = count == most || (tied && count < most);
      if (count > most) {
        best = separator;
        most = count;
      }
    }
    if (tied && most > 1) {
      throw new JobException(
          RawText.quoted(file)
              + ": the header does not show whether commas, semicolons or tabs separate the cells;"
              + " put quotes around a name that has one");
    }
    return best;
  }

  private int headerSize(char separator) {
    try {
      Iterator<CsvRecord> records = records(separator);
      CsvRecord header = next(records);
      // An empty row of another separator, such as ";;", is one cell here.
      while (header != null
          && header.getFieldCount() == 1
          && header.getField(0).matches("[,;\\s]*")) {
        header = next(records);
      }
      return header == null ? 0 : header.getFieldCount();
    } catch (CsvParseException otherSeparator) {
      return 0;
    }
  }

  private Iterator<CsvRecord> records(char separator) {
    return CsvReader.builder()
        .fieldSeparator(separator)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .allowUnclosedQuote(false)
        // This mode would take a tab for a blank.
        .trimWhitespacesAroundQuotes(separator != '\t')
        .build(CsvRecordHandler.of(handler -> handler.fieldModifier(STRIP)), text)
        .iterator();
  }

  /** The next row that has a value, or null at the end. */
  private static @Nullable CsvRecord next(Iterator<CsvRecord> records) {
    while (records.hasNext()) {
      CsvRecord row = records.next();
      if (row.getFields().stream().anyMatch(cell -> !cell.isBlank())) {
        return row;
      }
    }
    return null;
  }

  private ValueTable read(String source, char separator, Consumer<String> warn)
      throws JobException {
    Iterator<CsvRecord> records = records(separator);
    CsvRecord header = next(records);
    if (header == null) {
      throw new JobException(RawText.quoted(file) + " is empty; it needs a header row of names");
    }
    List<Integer> columns = namedColumns(header);
    List<String> names = columns.stream().map(at -> header.getField(at).strip()).toList();
    List<List<String>> rows = new ArrayList<>();
    NumberColumns numbers = new NumberColumns(names);
    for (CsvRecord row = next(records); row != null; row = next(records)) {
      checkWidth(row, columns.getLast() + 1);
      if (rows.size() == MAX_ROWS || (rows.size() + 1L) * columns.size() > MAX_CELLS) {
        throw error(row, "a table may have " + MAX_ROWS + " rows and " + MAX_CELLS + " values");
      }
      List<String> values = columns.stream().map(row::getField).toList();
      if (values.equals(names)) {
        throw error(row, "it repeats the header; remove it");
      }
      rows.add(values);
      numbers.add(row.getStartingLineNumber(), values);
    }
    numbers.warnings().forEach(text -> warn.accept(RawText.printable(file) + ", " + text));
    if (rows.isEmpty()) {
      throw new JobException(RawText.quoted(file) + " has no row of values under its header");
    }
    return ValueTable.of(source, names, rows);
  }

  /** A column with no name, such as the index that pandas writes, is left out. */
  private List<Integer> namedColumns(CsvRecord header) throws JobException {
    List<Integer> columns = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (int column = 0; column < header.getFieldCount(); column++) {
      String name = header.getField(column).strip();
      if (name.isEmpty()) {
        continue;
      } else if (!Sweep.isName(name)) {
        throw error(header, "the name " + RawText.quoted(name) + " must be without braces");
      } else if (!seen.add(name)) {
        throw error(header, "two columns have the name " + RawText.quoted(name));
      }
      columns.add(column);
    }
    return columns;
  }

  /** A value behind the last name shows that a separator stands inside a value. */
  private void checkWidth(CsvRecord row, int width) throws JobException {
    int count = row.getFieldCount();
    while (count > width && row.getField(count - 1).isBlank()) {
      count--;
    }
    if (count != width) {
      throw error(
          row,
          "it has %s, but the header has %d%s"
              .formatted(
                  Table.count(count, "cell"),
                  width,
                  count < width
                      ? ""
                      : "; the first row must have the names, and a value with a separator needs quotes"));
    }
  }

  private JobException error(CsvRecord row, String problem) {
    return new JobException(
        RawText.printable(file) + ", line " + row.getStartingLineNumber() + ": " + problem);
  }
}
