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
 * A job's opened logs. Times are nanoseconds since the first log began.
 *
 * @param size the number of ranks, with or without a log
 * @param ranks the ranks with a usable log, in order
 * @param end when the last rank ended
 * @param hasLostCalls whether a rank's log is damaged or truncated
 * @param notes what is missing, as sentences for the user
 */
public record Trace(
    JobManifest manifest,
    int size,
    List<TracedRank> ranks,
    List<CallName> names,
    List<TracedComm> communicators,
    long end,
    boolean hasLostCalls,
    List<String> notes) {

  /** Work on an opened trace. */
  public interface Analyzer<R> {
    R analyze(Trace trace) throws IOException;
  }

  /**
   * Opens the logs and runs the analyzer. If a log turns out to be damaged, it starts again without
   * that log. Fails, with the reasons, if no usable log remains.
   */
  public static <R> R analyze(List<Path> files, JobManifest manifest, Analyzer<R> analyzer)
      throws IOException {
    LogSelection selection = new LogSelection(files, manifest);
    while (!selection.logs().isEmpty()) {
      try {
        return analyzer.analyze(of(selection, manifest));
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
      if (merger.isOverLimit(log)) {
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
        selection.hasLostCalls(),
        selection.notes());
  }

  /** When a rank ended. A rank that did not finalize counts as running until the end of the job. */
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
