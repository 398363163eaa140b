package dev.convene.trace.report;

import static java.util.stream.Collectors.joining;

import dev.convene.ranklog.log.CallSite;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.NumberText;
import dev.convene.trace.replay.RankProfile;
import dev.convene.trace.replay.SiteWaits;
import dev.convene.trace.source.SourceLine;
import dev.convene.trace.source.SourceLines;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** The source lines whose calls waited longest, over all ranks. */
final class LongestWaits {
  /**
   * Only so many sites are looked up. Several may turn out to be one line, as in an unrolled loop.
   */
  private static final int MAX_SITES = 500;

  private static final int MAX_ROWS = 20;
  private static final int MAX_IN_SENTENCE = 3;

  /** The sentence leaves out a line with less than this share of the longest one's wait. */
  private static final double MIN_SHARE = 0.05;

  /** The calls from one place that waited, and the ranks that made them. */
  record Row<P>(CallName name, P place, RankProfile.Totals totals, SortedSet<Integer> ranks) {
    private Row(CallName name, P place) {
      this(name, place, new RankProfile.Totals(), new TreeSet<>());
    }
  }

  private final List<Row<SourceLine>> rows;

  LongestWaits(List<RankProfile> profiles) {
    Map<List<Object>, Row<Optional<CallSite>>> bySite = new LinkedHashMap<>();
    for (RankProfile profile : profiles) {
      for (SiteWaits.Row own : profile.siteWaits().rows()) {
        add(
            bySite,
            own.name(),
            Optional.ofNullable(own.site()),
            own.totals(),
            List.of(profile.rank().number()));
      }
    }
    List<Row<Optional<CallSite>>> sites = longest(bySite.values(), MAX_SITES);
    Map<CallSite, SourceLine> lines =
        SourceLines.of(sites.stream().flatMap(row -> row.place().stream()).toList());
    Map<List<Object>, Row<SourceLine>> byLine = new LinkedHashMap<>();
    for (Row<Optional<CallSite>> site : sites) {
      SourceLine line = site.place().map(lines::get).orElse(SourceLines.NOT_RECORDED);
      add(byLine, site.name(), line, site.totals(), site.ranks());
    }
    rows = longest(byLine.values(), MAX_ROWS);
  }

  /** The longest first. */
  List<Row<SourceLine>> rows() {
    return rows;
  }

  /** Empty if no call waited. */
  Optional<String> sentence() {
    List<Row<SourceLine>> told =
        rows.stream()
            .limit(MAX_IN_SENTENCE)
            .filter(row -> row.totals().time >= MIN_SHARE * rows.getFirst().totals().time)
            .toList();
    if (told.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        "the longest waits are in "
            + told.stream().map(LongestWaits::describe).collect(joining(", "))
            + told.stream()
                .map(row -> row.place().whyNoLine())
                .filter(why -> !why.isEmpty())
                .distinct()
                .map(why -> "; " + why)
                .collect(joining()));
  }

  private static String describe(Row<SourceLine> row) {
    SourceLine place = row.place();
    String where = place.function().isEmpty() ? "" : " from " + place.function();
    return "%s%s (%s)"
        .formatted(
            row.name().text(),
            place.line() > 0 ? " at " + place.shortText() : where,
            NumberText.time(row.totals().time));
  }

  private static <P> void add(
      Map<List<Object>, Row<P>> rows,
      CallName name,
      P place,
      RankProfile.Totals totals,
      Collection<Integer> ranks) {
    Row<P> row = rows.computeIfAbsent(List.of(name, place), _ -> new Row<>(name, place));
    row.totals().add(totals.count, totals.time, 0);
    row.ranks().addAll(ranks);
  }

  private static <P> List<Row<P>> longest(Collection<Row<P>> rows, int most) {
    return rows.stream()
        .sorted(Comparator.comparingLong(row -> -row.totals().time))
        .limit(most)
        .toList();
  }
}
