package dev.convene.runtime.client.batch;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Values that are written out: a list, or the rows of a table. One thread at a time may use it. */
public final class ValueTable implements Axis {
  private static final int MAX_INDEXES = 4;

  private final String source;
  private final List<String> names;
  private final List<List<String>> rows;
  private final boolean alwaysIdentifies;

  /** The indexes for the last few sets of names, since lines may use different columns. */
  private final Map<Set<String>, Index> indexes = new HashMap<>();

  /** Finds the rows that are equal in some columns. */
  private final class Index {
    final int[] columns;
    final Map<String, Integer> firstRows = new HashMap<>();
    final int[] first = new int[rows.size()];
    final int[] copy = new int[rows.size()];

    /** It is set only for the first of equal rows. */
    final int[] copies = new int[rows.size()];

    Index(Set<String> compared) {
      columns =
          IntStream.range(0, names.size()).filter(at -> compared.contains(names.get(at))).toArray();
      for (int row = 0; row < rows.size(); row++) {
        Integer earlier = firstRows.putIfAbsent(key(rows.get(row)::get), row);
        first[row] = earlier == null ? row : earlier;
        copy[row] = copies[first[row]]++;
      }
    }

    String key(IntFunction<String> valueOfColumn) {
      List<String> values = new ArrayList<>(columns.length);
      for (int column : columns) {
        values.add(valueOfColumn.apply(column));
      }
      return BatchJob.join(values);
    }
  }

  private ValueTable(
      String source, List<String> names, List<List<String>> rows, boolean alwaysIdentifies) {
    this.source = source;
    this.names = names;
    this.rows = rows;
    this.alwaysIdentifies = alwaysIdentifies;
  }

  /** It needs at least one row, and each row has a value for each name. */
  public static ValueTable of(String source, List<String> names, List<List<String>> rows) {
    return new ValueTable(source, names, rows, false);
  }

  static ValueTable ofList(String source, String name, List<String> values) {
    return new ValueTable(source, List.of(name), values.stream().map(List::of).toList(), true);
  }

  @Override
  public String source() {
    return source;
  }

  @Override
  public List<String> names() {
    return names;
  }

  @Override
  public long size() {
    return rows.size();
  }

  @Override
  public String value(long row, int column) {
    return rows.get((int) row).get(column);
  }

  @Override
  public boolean alwaysIdentifies() {
    return alwaysIdentifies;
  }

  @Override
  public Repeat repeat(long row, Set<String> compared) {
    Index index = index(compared);
    int first = index.first[(int) row];
    return new Repeat(first, index.copy[(int) row], index.copies[first]);
  }

  @Override
  public long find(Map<String, String> values) {
    Index index = index(values.keySet());
    String key = index.key(column -> values.getOrDefault(names.get(column), ""));
    return index.firstRows.getOrDefault(key, -1);
  }

  private Index index(Set<String> compared) {
    Index index = indexes.get(compared);
    if (index == null) {
      if (indexes.size() == MAX_INDEXES) {
        indexes.clear();
      }
      index = new Index(compared);
      indexes.put(Set.copyOf(compared), index);
    }
    return index;
  }
}
