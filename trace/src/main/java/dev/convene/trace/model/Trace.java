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
    JobManifest manifest,
    int size,
    List<TracedRank> ranks,
    List<CallName> names,
    List<TracedComm> communicators,
    long end,
    List<String> notes) {

  /** Fails, with the reasons, if no rank could be traced. */
  public static Trace open(List<Path> files, JobManifest manifest) throws IOException {
    LogSelection selection = new LogSelection(files, manifest);
    while (!selection.logs().isEmpty()) {
      try {
        return of(selection, manifest);
      } catch (DamagedLogException e) {
        selection.reject(e);
      }
    }
    throw new IOException(
        files.isEmpty() ? LogSelection.NO_INIT_SEEN : String.join("\n", selection.notes()));
  }

  private static Trace of(LogSelection selection, JobManifest manifest) throws IOException {
    List<LogFile> logs = List.copyOf(selection.logs().values());
    CommMerger merger = new CommMerger(logs, manifest, selection::numberOf);
    long origin = logs.stream().mapToLong(log -> manifest.startTime(log.header())).min().orElse(0);
    Map<CallName, CallName> names = new LinkedHashMap<>();
    List<TracedRank> ranks = new ArrayList<>();
    long end = 0;
    for (var entry : selection.logs().entrySet()) {
      LogFile log = entry.getValue();
      List<TracedRank.CommView> views = merger.viewsOf(log);
      if (views.size() > CommHistory.MAX_COMMUNICATORS) {
        selection.note(
            entry.getKey(),
            "made so many communicators that only the first %,d are told apart"
                .formatted(CommHistory.MAX_COMMUNICATORS));
      }
      List<CallName> own = log.names().stream().map(name -> number(name, names)).toList();
      ranks.add(
          new TracedRank(
              entry.getKey(), log, own, manifest.clockOffset(log.header()) - origin, views));
      end = Math.max(end, ranks.getLast().lastTime());
      if (ranks.getLast().isUnfinished() && manifest.ended() != 0) {
        end = Math.max(end, manifest.ended() - origin);
      }
    }
    return new Trace(
        manifest,
        selection.size(),
        ranks,
        List.copyOf(names.values()),
        merger.list(),
        end,
        selection.notes());
  }

  /** When a rank ended. One that did not finalize is taken to have lived as long as its job. */
  public long endOf(TracedRank rank) {
    return rank.isUnfinished() ? end : rank.lastTime();
  }

  private static CallName number(LogFile.NameEntry name, Map<CallName, CallName> known) {
    String text = name.category() == CallCategory.NONE ? "unknown" : name.text();
    return known.computeIfAbsent(
        new CallName(0, text, name.category()),
        _ -> new CallName(known.size(), text, name.category()));
  }
}
