package dev.convene.trace.model;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.DamagedLogException;
import dev.convene.ranklog.log.LogFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A job's logs, opened. Times are nanoseconds since the first of them began.
 *
 * @param size the number of ranks, with and without a log
 * @param ranks those with one, in order
 * @param end when the last rank ended
 * @param notes what is missing, as sentences
 */
public record Trace(
    Manifest manifest,
    int size,
    List<Rank> ranks,
    List<Name> names,
    List<Comm> communicators,
    long end,
    List<String> notes) {

  /** Fails, with the reasons, if no rank could be traced. */
  public static Trace open(List<Path> files, Manifest manifest) throws IOException {
    Intake intake = new Intake(files, manifest);
    while (!intake.logs().isEmpty()) {
      try {
        return of(intake, manifest);
      } catch (DamagedLogException e) {
        intake.reject(e);
      }
    }
    throw new IOException(files.isEmpty() ? Intake.UNSEEN : String.join("\n", intake.notes()));
  }

  private static Trace of(Intake intake, Manifest manifest) throws IOException {
    List<LogFile> logs = List.copyOf(intake.logs().values());
    Communicators communicators = new Communicators(logs, manifest, intake::numberOf);
    long origin = logs.stream().mapToLong(log -> manifest.beginning(log.header())).min().orElse(0);
    Map<Name, Name> names = new LinkedHashMap<>();
    List<Rank> ranks = new ArrayList<>();
    long end = 0;
    for (var entry : intake.logs().entrySet()) {
      LogFile log = entry.getValue();
      List<Rank.View> views = communicators.viewsOf(log);
      if (views.size() > Lineage.MOST_COMMUNICATORS) {
        intake.note(
            entry.getKey(),
            "made so many communicators that only the first %,d are told apart"
                .formatted(Lineage.MOST_COMMUNICATORS));
      }
      List<Name> own = log.names().stream().map(name -> number(name, names)).toList();
      ranks.add(new Rank(entry.getKey(), log, own, manifest.clockOf(log.header()) - origin, views));
      end = Math.max(end, ranks.getLast().lastSign());
      if (ranks.getLast().isUnfinished() && manifest.ended() != 0) {
        end = Math.max(end, manifest.ended() - origin);
      }
    }
    return new Trace(
        manifest,
        intake.size(),
        ranks,
        List.copyOf(names.values()),
        communicators.list(),
        end,
        intake.notes());
  }

  /** When a rank ended. One that did not finalize is taken to have lived as long as its job. */
  public long endOf(Rank rank) {
    return rank.isUnfinished() ? end : rank.lastSign();
  }

  private static Name number(LogFile.NameEntry name, Map<Name, Name> known) {
    String text = name.category() == CallCategory.NONE ? "unknown" : name.text();
    return known.computeIfAbsent(
        new Name(0, text, name.category()), _ -> new Name(known.size(), text, name.category()));
  }
}
