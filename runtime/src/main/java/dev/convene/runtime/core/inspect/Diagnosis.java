package dev.convene.runtime.core.inspect;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The result of {@code convene why}: groups of ranks that are in the same place. The smallest
 * groups come first, since they are the likely cause of a hang.
 *
 * @param earlyFinalize present if some ranks are in MPI_Finalize and others have not got there
 */
public record Diagnosis(List<Group> groups, Optional<EarlyFinalize> earlyFinalize) {
  private static final int MAX_GROUPS = 18;
  private static final int MAX_PROBLEMS = 3;
  private static final int CALLERS_SHOWN = 3;
  private static final Pattern COMMUNICATION =
      Pattern.compile("MPI_|(Communicator|InterCommunicator|PointToPoint|Request)\\.");

  /** Ranks with the same state, wait and stack. */
  public record Group(
      RankSet ranks,
      List<String> hosts,
      Inspection.State state,
      String waitsFor,
      Optional<Inspection.Place> place) {}

  private record Key(Inspection.State state, String waitsFor, Optional<Inspection.Place> place) {}

  public static Diagnosis of(Inspection inspection) {
    Map<Key, List<Inspection.Rank>> alike = new LinkedHashMap<>();
    for (Inspection.Rank rank : inspection.ranks()) {
      alike
          .computeIfAbsent(
              new Key(rank.state(), rank.waitsFor(), rank.place()), key -> new ArrayList<>())
          .add(rank);
    }
    List<Group> groups = new ArrayList<>();
    alike.forEach(
        (key, ranks) ->
            groups.add(
                new Group(
                    RankSet.of(ranks.stream().mapToInt(Inspection.Rank::rank)),
                    ranks.stream().map(Inspection.Rank::host).distinct().toList(),
                    key.state(),
                    key.waitsFor(),
                    key.place())));
    // Of two groups of one size, the one that does not wait goes first: the other probably waits
    // for it.
    groups.sort(
        Comparator.comparingInt((Group group) -> group.ranks().size())
            .thenComparing(Diagnosis::waits));
    return new Diagnosis(groups, EarlyFinalize.of(inspection));
  }

  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    groups.stream()
        .limit(groups.size() > MAX_GROUPS ? MAX_GROUPS - 1 : MAX_GROUPS)
        .map(Diagnosis::line)
        .forEach(lines::add);
    if (groups.size() > MAX_GROUPS) {
      lines.add(
          "and "
              + (groups.size() - MAX_GROUPS)
              + " more groups, which 'convene why --json' lists; the largest:");
      lines.add(line(groups.getLast()));
    }
    earlyFinalize.ifPresent(early -> lines.addAll(early.lines()));
    remarks(Inspection.Place::problem).forEach(problem -> lines.add("no stack: " + problem));
    remarks(Inspection.Place::advice).forEach(lines::add);
    return lines.stream().map(RawText::printable).toList();
  }

  private Stream<String> remarks(Function<Inspection.Place, String> kind) {
    return groups.stream()
        .flatMap(group -> group.place().stream())
        .map(kind)
        .filter(text -> !text.isEmpty())
        .distinct()
        .limit(MAX_PROBLEMS);
  }

  private static boolean waits(Group group) {
    return !group.waitsFor().isEmpty()
        || group
            .place()
            .filter(place -> COMMUNICATION.matcher(place.call()).lookingAt())
            .isPresent();
  }

  private static String line(Group group) {
    RankSet ranks = group.ranks();
    String hosts =
        " (on "
            + (group.hosts().size() > 3
                ? group.hosts().size() + " hosts"
                : String.join(", ", group.hosts()))
            + ")";
    String is =
        ranks.subject("is", "are") + " " + group.place().map(Diagnosis::where).orElse("running");
    String said =
        switch (group.state()) {
          case PENDING -> ranks.subject("has", "have") + " not been started";
          case ENDED -> ranks.subject("has", "have") + " ended";
          case UNKNOWN ->
              ranks.subject("is", "are") + " out of reach: Convene does not answer there";
          case HELD -> is + ", held for a debugger";
          case STOPPED -> is + ", stopped by a signal or a debugger";
          case STARTED, JOINED, FINALIZED ->
              group.waitsFor().isEmpty() ? is : is + ", waiting " + group.waitsFor();
        };
    return said + hosts;
  }

  private static String where(Inspection.Place place) {
    if (!place.problem().isEmpty()) {
      return place.call();
    }
    List<StackFrame> callers = place.callers();
    boolean inOwnCode = !callers.isEmpty() && callers.getFirst().plainName().equals(place.call());
    String from =
        callers.stream()
            .skip(inOwnCode ? 1 : 0)
            .limit(CALLERS_SHOWN)
            .map(Diagnosis::brief)
            .collect(joining(" < "));
    return "in "
        + (inOwnCode ? brief(callers.getFirst()) : place.call())
        + (from.isEmpty() ? "" : ", from " + from);
  }

  /**
   * A frame with no C++ parameter types, which can fill a line, and with gdb's name for a procedure
   * of a Fortran module.
   */
  private static String brief(StackFrame frame) {
    String function = frame.function().replaceFirst("^__(\\w+?)_MOD_", "$1::");
    int open = function.lastIndexOf(')');
    for (int depth = 1; open > 0 && depth > 0; ) {
      open--;
      depth += function.charAt(open) == ')' ? 1 : function.charAt(open) == '(' ? -1 : 0;
    }
    boolean parameters = open > 0 && !function.startsWith("::", function.lastIndexOf(')') + 1);
    return (parameters ? function.substring(0, open) : function)
        + (frame.line() == 0 ? "" : " at " + frame.source());
  }
}
