package dev.convene.runtime.client.batch;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** One dimension of a {@link Sweep}: rows that each give a value to the same names. */
public sealed interface Axis permits NumberRange, ValueTable {
  /**
   * A row's place among the rows that have the same values.
   *
   * @param first the first of those rows
   * @param copy how many of them come before this row
   * @param copies how many they are
   */
  record Repeat(long first, int copy, int copies) {}

  /** The option that declares it, for errors to quote. */
  String source();

  List<String> names();

  long size();

  String value(long row, int column);

  /**
   * Whether a name belongs to the identity of a job that does not use it. A table's columns do not,
   * so that a column of remarks can be added.
   */
  boolean alwaysIdentifies();

  /** Compares only the columns that have one of these names. */
  Repeat repeat(long row, Set<String> compared);

  /** The first row that agrees with these values, or -1. */
  long find(Map<String, String> values);
}
