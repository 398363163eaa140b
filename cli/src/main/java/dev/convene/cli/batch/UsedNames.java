package dev.convene.cli.batch;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.batch.Axis;
import dev.convene.runtime.client.batch.Placeholders;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.JobException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Compares the names that a batch uses with those that it declares, to find a misspelt one. */
final class UsedNames {
  private static final int MAX_LISTED = 10;

  private final Sweep sweep;
  private final Set<String> used = new HashSet<>();

  /** The declared names in lower case. */
  private final Set<String> lowerCase = new HashSet<>();

  /** How those have been written, where the case was another. */
  private final Map<String, String> otherCase = new HashMap<>();

  UsedNames(Sweep sweep) {
    this.sweep = sweep;
    sweep.axes().forEach(axis -> axis.names().forEach(name -> lowerCase.add(lower(name))));
  }

  /** Warns of a word in braces that is not declared. It may be meant for the program, as in awk. */
  void add(List<String> words, Consumer<String> warn) {
    for (String name : sweep.axes().isEmpty() ? Set.<String>of() : Placeholders.in(words)) {
      if (sweep.declares(name)) {
        used.add(name);
        continue;
      } else if (lowerCase.contains(lower(name))) {
        otherCase.put(lower(name), name);
      }
      if (!name.isEmpty()
          && Character.isLetter(name.charAt(0))
          && name.chars().allMatch(c -> c == '_' || Character.isLetterOrDigit(c))) {
        warn.accept(SweepOptions.braced(name) + " stays as it is, since no such name is declared");
      }
    }
  }

  /** Refuses an axis of which no name is used, and warns of a table's other unused columns. */
  void check(Consumer<String> warn) throws JobException {
    for (Axis axis : sweep.axes()) {
      List<String> unused = axis.names().stream().filter(name -> !used.contains(name)).toList();
      for (String name : unused) {
        String written = otherCase.get(lower(name));
        if (written != null) {
          throw new JobException(
              "%s declares %s, but a job has %s; upper and lower case differ"
                  .formatted(axis.source(), RawText.quoted(name), SweepOptions.braced(written)));
        }
      }
      String listed =
          unused.stream().limit(MAX_LISTED).map(SweepOptions::braced).collect(joining(" or "))
              + (unused.size() > MAX_LISTED ? " or the rest" : "");
      if (unused.size() == axis.names().size()) {
        throw new JobException(
            "%s would only repeat the same jobs, since none uses %s"
                .formatted(axis.source(), listed));
      } else if (!unused.isEmpty()) {
        warn.accept(axis.source() + ": no job uses " + listed);
      }
    }
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
