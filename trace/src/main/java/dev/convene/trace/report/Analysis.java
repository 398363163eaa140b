package dev.convene.trace.report;

import dev.convene.trace.model.Comm;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.Words;
import dev.convene.trace.replay.Replay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;

/** One pass over a trace, and the three results that come of it. */
public final class Analysis {
  public static final String EVENTS = "trace.json";
  public static final String SUMMARY = "summary.json";
  public static final String PAGE = "report.html";

  private interface Content {
    void write(Json json) throws IOException;
  }

  private final Trace trace;
  private final Path folder;
  private final Window window;
  private final Replay replay;
  private final Timeline timeline;
  private final Arrows arrows = new Arrows();
  private final List<String> remarks = new ArrayList<>();

  private Analysis(Trace trace, Window window, Path folder) throws IOException {
    this.trace = trace;
    this.window = window;
    this.folder = folder;
    replay = new Replay(trace);
    timeline = new Timeline(replay.tracks());
  }

  /** Each result replaces an earlier one only once it is whole. */
  public static Findings write(Trace trace, Window window, Path folder) throws IOException {
    if (window.from() > trace.end()) {
      throw new IOException("the trace is only " + Words.time(trace.end()) + " long");
    }
    Analysis analysis = new Analysis(trace, window, folder);
    try {
      analysis.save(EVENTS, analysis::playInto);
    } catch (IOException e) {
      // It is by far the largest, so a disk without room for it may have room for the others.
      analysis = new Analysis(trace, window, folder);
      analysis.replay.run(window.before(analysis.timeline, analysis.arrows));
      analysis.remarks.add(EVENTS + " could not be written: " + e.getMessage());
    }
    return analysis.conclude();
  }

  private void playInto(Json json) throws IOException {
    TraceEvents events = new TraceEvents(json, trace, replay.tracks());
    replay.run(window.before(events, timeline, arrows));
    OptionalLong cut = events.finish();
    if (cut.isPresent()) {
      remarks.add(
          "%s stops at %s, where it reached %d GB; convene trace --from shows a later part"
              .formatted(EVENTS, Words.time(cut.getAsLong()), TraceEvents.MOST_GIGABYTES));
    }
  }

  private Findings conclude() throws IOException {
    List<String> notes = new ArrayList<>(new Notes(trace, replay.accounts()).all());
    notes.addAll(remarks);
    Findings findings = new Findings(replay.accounts(), notes);
    List<Comm> comms = worthShowing();
    save(SUMMARY, new Summary(trace, replay.accounts(), findings, comms)::write);
    save(PAGE, new Page(trace, replay, findings, comms, timeline, arrows, window)::write);
    return findings;
  }

  private List<Comm> worthShowing() {
    BitSet parents = new BitSet();
    trace.communicators().forEach(comm -> comm.parent().ifPresent(of -> parents.set(of.number())));
    return trace.communicators().stream()
        .filter(
            comm -> !comm.isSelf() || parents.get(comm.number()) || replay.totalOf(comm).count > 0)
        .toList();
  }

  private void save(String name, Content content) throws IOException {
    Path draft = folder.resolve("." + name + "." + ProcessHandle.current().pid());
    draft.toFile().deleteOnExit();
    try {
      try (Json json = new Json(Files.newOutputStream(draft))) {
        content.write(json);
      }
      Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
