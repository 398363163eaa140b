package dev.convene.trace.report;

import dev.convene.ranklog.log.DamagedLogException;
import dev.convene.trace.model.NumberText;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.replay.Replay;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;

/** Replays a trace once, and writes trace.json, summary.json and report.html. */
public final class Analysis {
  public static final String EVENTS = "trace.json";
  public static final String SUMMARY = "summary.json";
  public static final String PAGE = "report.html";

  private interface Content {
    void write(OutputStream out) throws IOException;
  }

  private final Trace trace;
  private final Path folder;
  private final TimeRange range;
  private final Replay replay;
  private final HtmlTimeline timeline;
  private final HtmlArrows arrows = new HtmlArrows();
  private final List<String> eventsNotes = new ArrayList<>();

  private Analysis(Trace trace, TimeRange range, Path folder) throws IOException {
    this.trace = trace;
    this.range = range;
    this.folder = folder;
    replay = new Replay(trace);
    timeline = new HtmlTimeline(replay.tracks());
  }

  /** Writes the three files. Each replaces an earlier file only once it is complete. */
  public static Findings write(Trace trace, TimeRange range, Path folder) throws IOException {
    if (range.from() > trace.end()) {
      throw new IOException("the trace is only " + NumberText.time(trace.end()) + " long");
    }
    Analysis analysis = new Analysis(trace, range, folder);
    try {
      analysis.save(EVENTS, analysis::replayInto);
    } catch (DamagedLogException e) {
      throw e;
    } catch (IOException e) {
      // trace.json is by far the largest file, so the other two may still fit on the disk.
      analysis = new Analysis(trace, range, folder);
      analysis.replay.run(range.filter(analysis.timeline, analysis.arrows));
      analysis.eventsNotes.add(EVENTS + " could not be written: " + e.getMessage());
    }
    return analysis.writeSummaryAndPage();
  }

  private void replayInto(OutputStream out) throws IOException {
    TraceEventJson events = new TraceEventJson(out, trace, replay.tracks());
    replay.run(range.filter(events, timeline, arrows));
    OptionalLong cut = events.finish();
    if (cut.isPresent()) {
      eventsNotes.add(
          "%s stops at %s, where it reached %d GB; convene trace --from shows a later part"
              .formatted(EVENTS, NumberText.time(cut.getAsLong()), TraceEventJson.MAX_GIGABYTES));
    }
  }

  private Findings writeSummaryAndPage() throws IOException {
    List<String> notes = new ArrayList<>(new TraceNotes(trace, replay.profiles()).all());
    notes.addAll(eventsNotes);
    Findings findings = new Findings(replay.profiles(), trace.hasLostCalls(), notes);
    List<TracedComm> comms = shownComms();
    save(SUMMARY, new SummaryJson(trace, replay.profiles(), findings, comms)::write);
    save(PAGE, new HtmlReport(trace, replay, findings, comms, timeline, arrows, range)::write);
    return findings;
  }

  private List<TracedComm> shownComms() {
    BitSet parents = new BitSet();
    trace.communicators().forEach(comm -> comm.parent().ifPresent(of -> parents.set(of.number())));
    return trace.communicators().stream()
        .filter(
            comm -> !comm.isSelf() || parents.get(comm.number()) || replay.totalOf(comm).count > 0)
        .toList();
  }

  private void save(String name, Content content) throws IOException {
    Path temporary = folder.resolve("." + name + "." + ProcessHandle.current().pid());
    temporary.toFile().deleteOnExit();
    try {
      try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(temporary), 1 << 16)) {
        content.write(out);
      }
      Files.move(temporary, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
