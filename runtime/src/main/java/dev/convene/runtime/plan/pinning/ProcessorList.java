package dev.convene.runtime.plan.pinning;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;

/** Reads the three forms of {@code I_MPI_PIN_PROCESSOR_LIST}. */
final class ProcessorList {
  private ProcessorList() {}

  /** {@code unnamed} is the level of the processors, where the value names no set of them. */
  static Places parse(Value value, Level unnamed) throws JobException {
    String text = value.word();
    if (text.charAt(0) == '-' || Character.isDigit(text.charAt(0))) {
      return new Places.Named(value.name(), numbers(value));
    }
    List<String> halves = Value.split(text, ":");
    if (halves.size() == 1 && text.contains("=")) {
      halves.addFirst("");
    }
    Level level =
        switch (halves.size() > 2 ? text : halves.getFirst()) {
          case "" -> unnamed;
          case "all" -> Level.HWTHREAD;
          case "allcores" -> Level.CORE;
          case "allsocks", "allsockets" -> Level.PACKAGE;
          default -> throw value.needs("CPUs such as 0,2,4-7, or all, allcores or allsocks");
        };
    if (halves.size() == 1) {
      return new Places.Mapped(level, Pinning.Order.COMPACT);
    }
    List<String> pair = Value.split(halves.getLast(), "=");
    if (!pair.getFirst().equals("map")) {
      return shifted(value, level, Value.split(halves.getLast(), ","));
    } else if (pair.size() != 2 || !List.of("bunch", "scatter", "spread").contains(pair.get(1))) {
      throw value.needs("map=bunch, map=scatter or map=spread");
    }
    return new Places.Mapped(level, Pinning.order(pair.get(1)));
  }

  /** Each CPU of a list, in its order. A range may descend, and -1 stands for no CPU. */
  static List<CpuSet> numbers(Value value) throws JobException {
    List<CpuSet> cpus = new ArrayList<>();
    for (String item : Value.split(value.word(), ",")) {
      if (item.equals("-1")) {
        cpus.add(CpuSet.NONE);
      } else {
        String[] ends = item.split("-", 2);
        int first = Ranges.number(ends[0].strip());
        int last = Ranges.number(ends[ends.length - 1].strip());
        if (Math.min(first, last) < 0 || Math.max(first, last) >= Pinning.MAX_CPUS) {
          throw value.needs("CPUs below " + Pinning.MAX_CPUS + ", such as 0,2,4-7");
        }
        for (int step = 0; step <= Math.abs(last - first); step++) {
          cpus.add(CpuSet.of(List.of(first < last ? first + step : first - step)));
        }
      }
      if (cpus.size() > Pinning.MAX_CPUS) {
        throw value.needs(Pinning.MAX_CPUS + " CPUs at most");
      }
    }
    return cpus;
  }

  private static Places shifted(Value value, Level level, List<String> settings)
      throws JobException {
    Places.Amount grain = new Places.Count(1);
    Places.Amount shift = grain;
    Places.Amount preoffset = new Places.Count(0);
    Places.Amount postoffset = preoffset;
    for (String setting : settings) {
      List<String> pair = Value.split(setting, "=");
      switch (pair.size() == 2 ? pair.getFirst() : "") {
        case "grain" -> grain = amount(value, pair.getLast(), 1);
        case "shift" -> shift = amount(value, pair.getLast(), 1);
        case "preoffset" -> preoffset = amount(value, pair.getLast(), 0);
        case "postoffset", "offset" -> postoffset = amount(value, pair.getLast(), 0);
        default -> throw value.needs("map=, or grain=, shift=, preoffset= and postoffset=");
      }
    }
    return new Places.Shifted(level, grain, shift, preoffset, postoffset);
  }

  private static Places.Amount amount(Value value, String word, int least) throws JobException {
    if (Ranges.number(word) >= least) {
      return new Places.Count(Ranges.number(word));
    }
    return switch (word) {
      case "fine" -> new Places.Count(1);
      case "half", "mid" -> new Places.Share(Level.PACKAGE, 2);
      case "third" -> new Places.Share(Level.PACKAGE, 3);
      case "quarter" -> new Places.Share(Level.PACKAGE, 4);
      case "octavo" -> new Places.Share(Level.PACKAGE, 8);
      default ->
          new Places.Share(
              Value.level(word)
                  .orElseThrow(
                      () ->
                          value.needs(
                              "a number from "
                                  + least
                                  + ", a part such as core or socket, or half, third, quarter or octavo")),
              1);
    };
  }
}
