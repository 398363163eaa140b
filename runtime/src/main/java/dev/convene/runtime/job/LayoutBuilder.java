package dev.convene.runtime.job;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Abbreviation;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Layout} from the words of Open MPI's and Hydra's options. The last word wins. */
public final class LayoutBuilder {
  private Mapping.Spread spread = Mapping.Spread.FILL;
  private Optional<Level> level = Optional.empty();
  private int width = 1;
  private int perPart;
  private int cpusPerRank;
  private @Nullable Ranking ranking;
  private Binding binding = new Binding.Implied();
  private List<Integer> cpus = List.of();
  private boolean hwthreads;
  private boolean cycles;
  private Layout.Oversubscription oversubscription = Layout.Oversubscription.UNSAID;
  private List<Seat> seats = List.of();
  private OptionalInt universe = OptionalInt.empty();

  /** Starts from the default: hosts are filled in order, and nothing is bound. */
  public LayoutBuilder() {}

  /** Takes the value of {@code --map-by}, such as {@code ppr:2:package:PE=4}. */
  public LayoutBuilder mapBy(String text) throws JobException {
    Deque<String> words = new ArrayDeque<>(List.of(text.toLowerCase(Locale.ROOT).split(":", -1)));
    String first = words.remove();
    switch (first) {
      case "", "none" -> {}
      case "slot" -> over(Mapping.Spread.FILL, Level.NODE);
      case "node" -> over(Mapping.Spread.ROTATE, Level.NODE);
      case "ppr" -> {
        int count = count(text, requireNonNullElse(words.poll(), ""));
        perPart(count, level(text, requireNonNullElse(words.poll(), "")));
      }
      default -> {
        if (first.startsWith("pe-list=")) {
          words.addFirst(first);
        } else {
          over(Mapping.Spread.FILL, level(text, first));
        }
      }
    }
    for (String word : words) {
      for (String qualifier :
          word.startsWith("pe-list=") ? new String[] {word} : word.split(",", -1)) {
        qualify(text, qualifier);
      }
    }
    return this;
  }

  /** Takes the value of {@code --rank-by}. */
  public LayoutBuilder rankBy(String text) throws JobException {
    String word = text.toLowerCase(Locale.ROOT);
    ranking =
        switch (word) {
          case "slot" -> Ranking.SLOT;
          case "node" -> Ranking.NODE;
          case "fill", "core", "hwthread" -> Ranking.FILL;
          case "span" -> Ranking.SPAN;
          default -> rankByPart(text, word.split(":", 2));
        };
    return this;
  }

  /** Takes the value of {@code --bind-to}. */
  public LayoutBuilder bindTo(String text) throws JobException {
    binding = BindTo.parse(text.replace(":ordered", ""));
    return this;
  }

  /** Takes the value of {@code --cpu-set}. */
  public LayoutBuilder cpus(String text) throws JobException {
    List<Integer> listed =
        Ranges.parse(text)
            .orElseThrow(
                () ->
                    new JobException(
                        RawText.quoted(text) + " is not a list of cores, such as 0,2,4-7"));
    cpus = List.copyOf(new LinkedHashSet<>(listed));
    return this;
  }

  /** Maps this number of ranks to each part. */
  public LayoutBuilder perPart(int count, Level part) {
    over(Mapping.Spread.FILL, part);
    perPart = count;
    return this;
  }

  public LayoutBuilder cpusPerRank(int count) {
    cpusPerRank = count;
    return this;
  }

  /**
   * Maps and numbers ranks as Hydra does, unless the mapping or ranking is one that Hydra does not
   * have.
   */
  public LayoutBuilder cycle() {
    cycles = true;
    return this;
  }

  public LayoutBuilder hwthreads() {
    hwthreads = true;
    return this;
  }

  public LayoutBuilder oversubscribe(boolean allowed) {
    oversubscription =
        allowed ? Layout.Oversubscription.ALLOWED : Layout.Oversubscription.FORBIDDEN;
    return this;
  }

  public LayoutBuilder seats(List<Seat> places) {
    seats = List.copyOf(places);
    return this;
  }

  public LayoutBuilder universe(int size) {
    universe = OptionalInt.of(size);
    return this;
  }

  public Layout build() {
    Mapping.Spread hosts =
        cycles
                && spread == Mapping.Spread.FILL
                && perPart == 0
                && ranking != Ranking.NODE
                && ranking != Ranking.SPAN
            ? Mapping.Spread.CYCLE
            : spread;
    Ranking natural =
        switch (hosts) {
          case FILL -> Ranking.FILL;
          case ROTATE -> Ranking.NODE;
          case SPAN -> Ranking.SPAN;
          case CYCLE -> Ranking.SLOT;
        };
    return new Layout(
        new Mapping(hosts, level, width, perPart, cpusPerRank),
        requireNonNullElse(ranking, natural),
        binding,
        cpus,
        hwthreads || level.orElse(Level.NODE) == Level.HWTHREAD,
        oversubscription,
        seats,
        universe);
  }

  private void over(Mapping.Spread hosts, Level parts) {
    spread = hosts;
    level = Optional.of(parts);
    width = 1;
    perPart = 0;
  }

  private void qualify(String text, String word) throws JobException {
    String[] pair = word.split("=", 2);
    switch (pair.length == 2
        ? pair[0] + "="
        : Abbreviation.expand(
            word, "ordered", "span", "oversubscribe", "nooversubscribe", "hwtcpus", "corecpus")) {
      case "pe=" -> cpusPerRank = count(text, pair[1]);
      case "pe-list=" -> cpus(pair[1]);
      case "ordered" -> cpusPerRank = Math.max(1, cpusPerRank);
      case "span" -> spread = perPart == 0 ? Mapping.Spread.SPAN : spread;
      case "oversubscribe" -> oversubscribe(true);
      case "nooversubscribe" -> oversubscribe(false);
      case "hwtcpus" -> hwthreads = true;
      case "corecpus" -> hwthreads = false;
      default -> {
        width = Ranges.number(word);
        if (width < 1 || perPart > 0) {
          throw refusal(
              text, word, "PE=n, PE-LIST=, ORDERED, SPAN, HWTCPUS, CORECPUS or [NO]OVERSUBSCRIBE");
        }
      }
    }
  }

  /** Open MPI 4 numbers across the parts that it is given, which must be those of the mapping. */
  private Ranking rankByPart(String text, String[] words) throws JobException {
    if (Level.named(words[0]).filter(part -> part == level.orElse(null)).isPresent()) {
      if (words.length == 1) {
        return Ranking.PART;
      } else if (words[1].equals("span") || words[1].equals("fill")) {
        return words[1].equals("span") ? Ranking.SPAN : Ranking.FILL;
      }
    }
    throw new JobException(
        "cannot rank by "
            + RawText.quoted(text)
            + "; use slot, node, fill, span, or the part that --map-by names");
  }

  private static Level level(String text, String word) throws JobException {
    return Level.named(word)
        .orElseThrow(
            () ->
                refusal(
                    text,
                    word,
                    "slot, node, package, numa, l3cache, l2cache, core, hwthread or ppr:N:PART"));
  }

  private static int count(String text, String word) throws JobException {
    int count = Ranges.number(word);
    if (count < 1) {
      throw refusal(text, word, "a count");
    }
    return count;
  }

  private static JobException refusal(String text, String word, String wanted) {
    return new JobException(
        "cannot map by "
            + RawText.quoted(text)
            + ": "
            + RawText.quoted(word)
            + " is not "
            + wanted);
  }
}
