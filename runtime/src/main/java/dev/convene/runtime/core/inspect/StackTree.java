package dev.convene.runtime.core.inspect;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The result of {@code convene why --full}: whole stacks, merged from their outermost frames in.
 *
 * @param ranks those whose stacks have all these frames, under the same callers
 * @param frames from the outside in, up to where a stack ends or the stacks part
 * @param branches how the stacks go on, with the fewest ranks first
 */
public record StackTree(RankSet ranks, List<StackFrame> frames, List<StackTree> branches) {
  /** One tree for each outermost frame. A rank with no stack is in none. */
  public static List<StackTree> of(Inspection inspection) {
    return branches(inspection.ranks(), 0);
  }

  private static List<StackTree> branches(List<Inspection.Rank> ranks, int depth) {
    return byFrame(ranks, depth).values().stream()
        .map(alike -> merge(alike, depth))
        .sorted(Comparator.comparingInt(tree -> tree.ranks.size()))
        .toList();
  }

  private static StackTree merge(List<Inspection.Rank> ranks, int depth) {
    List<StackFrame> first = ranks.getFirst().stack().reversed();
    int end = depth + 1;
    while (end < first.size()
        && byFrame(ranks, end).getOrDefault(first.get(end), List.of()).size() == ranks.size()) {
      end++;
    }
    return new StackTree(
        RankSet.of(ranks.stream().mapToInt(Inspection.Rank::rank)),
        first.subList(depth, end),
        branches(ranks, end));
  }

  /** The ranks by their frame at this depth, without those whose stacks are shorter. */
  private static Map<StackFrame, List<Inspection.Rank>> byFrame(
      List<Inspection.Rank> ranks, int depth) {
    Map<StackFrame, List<Inspection.Rank>> alike = new LinkedHashMap<>();
    for (Inspection.Rank rank : ranks) {
      if (depth < rank.stack().size()) {
        StackFrame frame = rank.stack().reversed().get(depth);
        alike.computeIfAbsent(frame, _ -> new ArrayList<>()).add(rank);
      }
    }
    return alike;
  }

  public List<String> lines() {
    List<String> lines = new ArrayList<>(List.of(ranks.named() + ":"));
    for (StackFrame frame : frames) {
      boolean byModule = frame.line() == 0 && !frame.function().startsWith(frame.module());
      lines.add(
          "  " + RawText.printable(frame.named() + (byModule ? " in " + frame.module() : "")));
    }
    branches.forEach(branch -> branch.lines().forEach(line -> lines.add("  " + line)));
    return lines;
  }
}
