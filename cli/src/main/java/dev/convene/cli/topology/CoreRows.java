package dev.convene.cli.topology;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Draws cores as a row of their numbers, with brackets around those that share a cache. If any rank
 * is bound, a second row has the rank of each core.
 */
final class CoreRows {
  private static final String FREE = ".";
  private static final String SHARED = "*";

  private final List<CpuSet> cores;

  /** The place of each CPU's cache in the list of its level. */
  private final Map<Integer, Integer> l3 = new HashMap<>();

  private final Map<Integer, Integer> l2 = new HashMap<>();
  private final boolean drawsL2;

  /** What stands under each CPU that has a rank. */
  private final Map<Integer, String> marks = new HashMap<>();

  private final int cell;

  CoreRows(HostLayout layout) {
    cores = layout.parts(Level.CORE);
    index(layout.parts(Level.L3CACHE), l3);
    index(layout.parts(Level.L2CACHE), l2);
    int caches = layout.parts(Level.L2CACHE).size();
    drawsL2 = caches < cores.size() && caches > layout.parts(Level.L3CACHE).size();
    for (HostLayout.Rank rank : layout.ranks()) {
      rank.cpus()
          .toList()
          .forEach(cpu -> marks.merge(cpu, String.valueOf(rank.number()), CoreRows::both));
    }
    int widest = marks.values().stream().mapToInt(String::length).max().orElse(0);
    cell = Math.max(widest, String.valueOf(cores.size() - 1).length());
  }

  /** The rows of the cores among these CPUs. A row ends where a cache does, if it can. */
  List<String> of(CpuSet cpus, int width) {
    List<String> rows = new ArrayList<>();
    StringBuilder numbers = new StringBuilder();
    StringBuilder ranks = new StringBuilder();
    int room = width - "cores ".length();
    for (List<Cell> cache : caches(cpus)) {
      int length = cache.stream().mapToInt(each -> each.number().length() + 1).sum() - 1;
      for (Cell each : cache) {
        int needed =
            each.equals(cache.getFirst()) && length <= room ? length : each.number().length();
        if (!numbers.isEmpty() && numbers.length() + needed > room) {
          endRow(numbers, ranks, rows);
        }
        numbers.append(each.number()).append(' ');
        ranks.append(each.rank()).append(' ');
      }
    }
    endRow(numbers, ranks, rows);
    return rows;
  }

  /** Explains the signs that the rows have. */
  String legend() {
    return "[ ] share an L3 cache"
        + (drawsL2 ? ", ( ) share an L2 cache" : "")
        + (marks.isEmpty() ? "" : ", " + FREE + " has no rank")
        + (cores.stream().anyMatch(this::isShared) ? ", " + SHARED + " has several" : "");
  }

  boolean isShared(CpuSet core) {
    return mark(core).equals(SHARED);
  }

  /** A core's texts in the two rows, which have the same length. */
  private record Cell(String number, String rank) {}

  private List<List<Cell>> caches(CpuSet cpus) {
    List<Integer> own = new ArrayList<>();
    for (int core = 0; core < cores.size(); core++) {
      if (cores.get(core).intersects(cpus)) {
        own.add(core);
      }
    }
    List<List<Cell>> caches = new ArrayList<>();
    for (int at = 0; at < own.size(); at++) {
      if (!share(l3, own, at, at - 1)) {
        caches.add(new ArrayList<>());
      }
      boolean l2Before = share(l2, own, at, at - 1);
      boolean l2After = share(l2, own, at, at + 1);
      String open =
          (share(l3, own, at, at - 1) ? "" : "[") + (drawsL2 && l2After && !l2Before ? "(" : "");
      String close =
          (drawsL2 && l2Before && !l2After ? ")" : "") + (share(l3, own, at, at + 1) ? "" : "]");
      String mark = mark(cores.get(own.get(at)));
      caches
          .getLast()
          .add(
              new Cell(
                  open + padded(String.valueOf(own.get(at))) + close,
                  " ".repeat(open.length()) + padded(mark) + " ".repeat(close.length())));
    }
    return caches;
  }

  private boolean share(Map<Integer, Integer> caches, List<Integer> own, int at, int other) {
    return other >= 0
        && other < own.size()
        && cache(caches, own.get(at)) == cache(caches, own.get(other));
  }

  private int cache(Map<Integer, Integer> caches, int core) {
    return caches.getOrDefault(cores.get(core).first(), -1);
  }

  private String mark(CpuSet core) {
    return core.toList().stream()
        .filter(marks::containsKey)
        .map(cpu -> marks.getOrDefault(cpu, FREE))
        .reduce(CoreRows::both)
        .orElse(FREE);
  }

  private static String both(String one, String other) {
    return one.equals(other) ? one : SHARED;
  }

  private String padded(String text) {
    return " ".repeat(cell - text.length()) + text;
  }

  private void endRow(StringBuilder numbers, StringBuilder ranks, List<String> rows) {
    rows.add("cores " + numbers.toString().stripTrailing());
    if (!marks.isEmpty()) {
      rows.add("ranks " + ranks.toString().stripTrailing());
    }
    numbers.setLength(0);
    ranks.setLength(0);
  }

  private static void index(List<CpuSet> parts, Map<Integer, Integer> places) {
    for (int place = 0; place < parts.size(); place++) {
      for (int cpu : parts.get(place).toList()) {
        places.put(cpu, place);
      }
    }
  }
}
