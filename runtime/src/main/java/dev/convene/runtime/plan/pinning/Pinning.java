package dev.convene.runtime.plan.pinning;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.text.Ranges;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * Intel MPI's pinning, as its variables describe it. A <i>cell</i> is what a domain is made of: a
 * hardware thread, or the first thread of a core.
 *
 * @param order which domains the ranks get
 * @param coreCells whether a cell is the first thread of a core
 * @param offset the number of the domain that a host's first rank gets
 */
public record Pinning(
    boolean on, Places places, Order order, boolean coreCells, CpuSet excluded, int offset) {
  public static final String SWITCH = "I_MPI_PIN";
  public static final String LIST = "I_MPI_PIN_PROCESSOR_LIST";
  public static final String EXCLUDED = "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST";
  public static final String DOMAIN = "I_MPI_PIN_DOMAIN";
  public static final String ORDER = "I_MPI_PIN_ORDER";
  public static final String CELL = "I_MPI_PIN_CELL";
  public static final String OFFSET = "I_MPI_PIN_OFFSET";
  public static final String THREADS = "OMP_NUM_THREADS";

  /** The name that Intel MPI's first releases had for {@link #LIST}. */
  public static final String OLD_LIST = "I_MPI_PIN_PROCS";

  /** The variables that ask for pinning. */
  public static final List<String> VARIABLES =
      List.of(SWITCH, LIST, OLD_LIST, EXCLUDED, DOMAIN, ORDER, CELL, OFFSET);

  /** The most CPUs that Linux supports. */
  static final int MAX_CPUS = 8192;

  public enum Order {
    /** Equally many in each package, and close together there. */
    BUNCH,
    COMPACT,
    /** As far apart as possible, and numbered package by package. */
    SPREAD,
    /** As far apart as possible, and numbered across the packages. */
    SCATTER,
    /** By Linux's numbers. */
    RANGE
  }

  /** Reads the variables. A domain overrides a list. An error starts with the variable's name. */
  public static Pinning of(Map<String, String> variables) throws JobException {
    Value cell = Value.of(variables, CELL);
    boolean coreCells = cell.choice("", "unit", "core").equals("core");
    Value list = Value.of(variables, variables.containsKey(LIST) ? LIST : OLD_LIST);
    Value domain = Value.of(variables, DOMAIN);
    Places places = new Places.Sized(0, false);
    if (!list.isEmpty()) {
      places = ProcessorList.parse(list, cell.word().equals("unit") ? Level.HWTHREAD : Level.CORE);
    }
    String order =
        Value.of(variables, ORDER)
            .choice("bunch", "bunch", "compact", "spread", "scatter", "range");
    if (domain.word().startsWith("[")) {
      places = masks(domain);
    } else if (!domain.isEmpty()) {
      List<String> words = Value.split(domain.word(), ":");
      String layout = words.size() > 1 ? words.get(1) : "";
      if (words.size() > 2 || !List.of("", "compact", "scatter", "platform").contains(layout)) {
        throw domain.needs("compact, scatter or platform after its colon");
      }
      places = domain(domain, words.getFirst(), layout.equals("platform"), threads(variables));
      // Intel's launcher takes these two layouts as the order of the domains.
      if (!variables.containsKey(ORDER) && List.of("compact", "scatter").contains(layout)) {
        order = layout;
      }
    }
    Value offset = Value.of(variables, OFFSET);
    if (!offset.isEmpty() && Ranges.number(offset.word()) < 0) {
      throw offset.needs("the number of a domain");
    }
    String on =
        Value.of(variables, SWITCH)
            .choice("1", "1", "on", "yes", "enable", "0", "off", "no", "disable");
    Value excluded = Value.of(variables, EXCLUDED);
    return new Pinning(
        List.of("1", "on", "yes", "enable").contains(on),
        places,
        order(order),
        coreCells,
        excluded.isEmpty() ? CpuSet.NONE : CpuSet.union(ProcessorList.numbers(excluded)),
        Math.max(0, Ranges.number(offset.word())));
  }

  /** Whether the domain's size is OpenMP's number of threads. */
  public static boolean needsThreads(Map<String, String> variables) {
    return Value.of(variables, DOMAIN).word().startsWith("omp");
  }

  /** The number of threads of OpenMP's outermost level, or 0 if the variables give none. */
  public static int threads(Map<String, String> variables) {
    String first = Value.of(variables, THREADS).word().split(",", 2)[0];
    return Math.max(0, Ranges.number(first.strip()));
  }

  /** Whether the ranks share out all of a host's CPUs, however few the ranks are. */
  public boolean takesWholeHost() {
    return places instanceof Places.Sized sized && sized.size() == 0;
  }

  static Order order(String word) {
    return switch (word) {
      case "bunch" -> Order.BUNCH;
      case "spread" -> Order.SPREAD;
      case "scatter" -> Order.SCATTER;
      case "range" -> Order.RANGE;
      default -> Order.COMPACT;
    };
  }

  private static Places domain(Value value, String shape, boolean byNumber, int threads)
      throws JobException {
    Level level = Value.level(shape).orElse(null);
    if (level != null) {
      return new Places.Parts(level);
    }
    int size =
        switch (shape) {
          case "auto" -> 0;
          case "omp" -> threads;
          case "cell" -> 1;
          default -> Ranges.number(shape) > 0 ? Ranges.number(shape) : -1;
        };
    if (size < 0) {
      throw value.needs(
          "auto, omp, a size, core, socket, numa, node, a cache such as cache3, or [MASK,...]");
    }
    return new Places.Sized(size, byNumber);
  }

  private static Places masks(Value value) throws JobException {
    String text = value.word();
    String wanted = "hexadecimal masks in brackets, such as [0x0f,0xf0]";
    if (!text.endsWith("]")) {
      throw value.needs(wanted);
    }
    List<CpuSet> sets = new ArrayList<>();
    for (String mask : Value.split(text.substring(1, text.length() - 1), ",")) {
      String digits = mask.startsWith("0x") ? mask.substring(2) : mask;
      if (digits.isEmpty()
          || digits.length() > MAX_CPUS / 4
          || sets.size() == MAX_CPUS
          || !digits.chars().allMatch(digit -> "0123456789abcdef".indexOf(digit) >= 0)) {
        throw value.needs(wanted);
      }
      BigInteger number = new BigInteger(digits, 16);
      BitSet bits = new BitSet();
      for (int cpu = 0; cpu < number.bitLength(); cpu++) {
        bits.set(cpu, number.testBit(cpu));
      }
      sets.add(new CpuSet(bits));
    }
    return new Places.Named(value.name(), sets);
  }
}
