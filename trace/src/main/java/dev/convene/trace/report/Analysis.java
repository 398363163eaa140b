package dev.convene.trace.report;

import dev.convene.trace.model.Comm;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.Words;
import dev.convene.trace.replay.Call;
import dev.convene.trace.replay.Observer;
import dev.convene.trace.replay.Replay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.BitSet;
import java.util.List;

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
  private long cut = -1;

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
    return new Analysis(trace, window, folder).write();
  }

  private Findings write() throws IOException {
    save(EVENTS, this::play);
    Findings findings = new Findings(trace, replay.accounts());
    if (cut >= 0) {
      findings.note(
          "%s stops at %s, where it reached 2 GB; convene trace --from shows a later part"
              .formatted(EVENTS, Words.time(cut)));
    }
    List<Comm> comms = worthShowing();
    save(SUMMARY, new Summary(trace, replay.accounts(), findings, comms)::write);
    save(PAGE, new Page(trace, replay, findings, comms, timeline, window)::write);
    return findings;
  }

  private void play(Json json) throws IOException {
    TraceEvents events = new TraceEvents(json, trace, replay.tracks());
    replay.run(
        new Observer() {
          @Override
          public void call(Call call) throws IOException {
            if (window.shows(call.start, call.end)) {
              events.call(call);
              timeline.call(call);
            }
          }

          @Override
          public void region(Call region) throws IOException {
            if (window.shows(region.start, region.end)) {
              events.region(region);
              timeline.region(region);
            }
          }

          @Override
          public void message(Call.Track sender, long sent, Call receiver) throws IOException {
            if (sent >= window.from() && receiver.end <= window.to()) {
              events.message(sender, sent, receiver);
              timeline.message(sender, sent, receiver);
            }
          }
        });
    cut = events.finish().orElse(-1);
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
