package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;

/** Parses Open MPI's rankfile, which has lines such as {@code rank 0=a slot=1:0-2}. */
public final class Rankfile {
  private Rankfile() {}

  /** The place of each rank, in order. {@code +n2} names the third of {@code hosts}. */
  public static List<Seat> read(TextFile file, List<HostEntry> hosts) throws JobException {
    SortedMap<Integer, Seat> seats = new TreeMap<>();
    CpuLimit cpus = new CpuLimit();
    for (TextFile.Line line : file.lines()) {
      try {
        add(Hostfile.fields(line.words()), hosts, seats, cpus);
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    int missing = 0;
    while (seats.containsKey(missing)) {
      missing++;
    }
    if (missing == 0 || missing < seats.size()) {
      throw new JobException(
          "the rankfile " + RawText.quoted(file.name()) + " has no line for rank " + missing);
    }
    return List.copyOf(seats.values());
  }

  private static void add(
      List<String> words, List<HostEntry> hosts, Map<Integer, Seat> seats, CpuLimit cpus)
      throws JobException {
    if (!words.getFirst().equalsIgnoreCase("rank") || words.size() < 2) {
      throw unexpected(words.getFirst());
    }
    String[] pair = words.get(1).split("=", 2);
    int rank = Ranges.number(pair[0]);
    if (rank < 0 || pair.length < 2) {
      throw unexpected(words.get(1));
    }
    String slot = String.join("", words.subList(2, words.size()));
    if (seats.put(
            rank, new Seat(host(pair[1], hosts), slot.isEmpty() ? List.of() : spots(slot, cpus)))
        != null) {
      throw new JobException("rank " + rank + " has a place already");
    }
  }

  private static String host(String word, List<HostEntry> hosts) throws JobException {
    if (!word.startsWith("+n")) {
      return Hostfile.entry(word).name();
    }
    int index = Ranges.number(word.substring(2));
    if (index < 0 || index >= hosts.size()) {
      throw new JobException(
          RawText.quoted(word)
              + " is not one of the "
              + hosts.size()
              + " hosts, which count from +n0");
    }
    return hosts.get(index).name();
  }

  private static List<Seat.Spot> spots(String word, CpuLimit cpus) throws JobException {
    String[] pair = word.split("=", 2);
    if (pair.length < 2 || !pair[0].toLowerCase(Locale.ROOT).matches("slots?")) {
      throw unexpected(word);
    }
    List<Seat.Spot> spots = new ArrayList<>();
    // A comma separates two packages' lists only if a package number follows it.
    for (String item : pair[1].split(";|,(?=\\d+:)", -1)) {
      String[] parts = item.split(":", 2);
      String list = parts[parts.length - 1];
      List<Integer> cores =
          list.equals("*") ? List.of() : Ranges.parse(list).orElseThrow(() -> unexpected(word));
      if (parts.length == 1) {
        spots.add(cpus.add(new Seat.Spot(OptionalInt.empty(), cores)));
      } else {
        for (int inPackage : Ranges.parse(parts[0]).orElseThrow(() -> unexpected(word))) {
          spots.add(cpus.add(new Seat.Spot(OptionalInt.of(inPackage), cores)));
        }
      }
    }
    return spots;
  }

  private static JobException unexpected(String word) {
    return new JobException(
        RawText.quoted(word)
            + " does not fit the form 'rank 0=host slot=0-3' or 'rank 0=host slot=1:0-3'");
  }
}
