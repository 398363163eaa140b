package dev.convene.trace.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedRank;
import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/** trace.json, in the Trace Event format: a process for each rank, and a flow for each message. */
final class TraceEventJson implements ReplayListener {
  /** Some 17 million calls with their arrows. The logs of a large job could make terabytes. */
  static final long MAX_GIGABYTES = 4;

  private static final int MICROSECONDS = 3;
  private static final byte[] DURATION = bytes(",\"dur\":");
  private static final byte[] ARGUMENTS = bytes(",\"args\":{\"bytes\":");
  private static final byte[] PEER = bytes(",\"peer\":");
  private static final byte[] CULPRIT = bytes(",\"waitedFor\":");
  private static final byte[] COUNT = bytes(",\"calls\":");
  private static final byte[] OPEN = bytes(",\"unfinished\":true");
  private static final byte[] END_OF_ARGUMENTS = bytes("}}");
  private static final byte[] END = bytes("}");
  private static final byte[] DEPARTURE =
      bytes(",\n{\"ph\":\"s\",\"name\":\"message\",\"cat\":\"message\",\"id\":");
  private static final byte[] ARRIVAL =
      bytes(",\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"message\",\"cat\":\"message\",\"id\":");

  private final Json json;
  private final byte[][] names;
  private final byte[][] places;
  private final byte[][] comms;
  private long messages;
  private OptionalLong cut = OptionalLong.empty();

  TraceEventJson(Json json, Trace trace, List<TimedCall.Track> tracks) throws IOException {
    this.json = json;
    names =
        trace.names().stream()
            .map(
                name ->
                    ",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\""
                        .formatted(
                            new String(Json.quoted(name.text()), UTF_8),
                            name.category().name().toLowerCase(Locale.ROOT)))
            .map(TraceEventJson::bytes)
            .toArray(byte[][]::new);
    places =
        tracks.stream()
            .map(track -> bytes(",\"pid\":" + track.rank() + ",\"tid\":" + tid(track) + ",\"ts\":"))
            .toArray(byte[][]::new);
    comms =
        trace.communicators().stream()
            .map(comm -> bytes(",\"comm\":\"" + comm.hexId() + "\""))
            .toArray(byte[][]::new);
    json.open('{').key("displayTimeUnit").string("ns").key("traceEvents").open('[');
    for (TracedRank rank : trace.ranks()) {
      label("process_name", rank.number(), 0)
          .string("rank " + rank.number() + " on " + rank.header().host())
          .close('}')
          .close('}');
    }
    for (TimedCall.Track track : tracks) {
      label("thread_name", track.rank(), tid(track)).string("thread " + track.thread());
      json.close('}').close('}');
    }
  }

  @Override
  public void call(TimedCall call) throws IOException {
    if (slice(call)) {
      json.raw(ARGUMENTS).digits(call.bytes, 0);
      if (call.comm != null) {
        json.raw(comms[call.comm.number()]);
      }
      if (call.peer >= 0) {
        json.raw(PEER).digits(call.peer, 0);
      }
      if (call.waited > 0) {
        json.raw(CULPRIT).digits(call.waitedFor, 0);
      }
      if (call.count > 1) {
        json.raw(COUNT).digits(call.count, 0);
      }
      if (call.open) {
        json.raw(OPEN);
      }
      json.raw(END_OF_ARGUMENTS);
    }
  }

  @Override
  public void region(TimedCall region) throws IOException {
    if (slice(region)) {
      json.raw(END);
    }
  }

  /**
   * A viewer ties each end to the slice around it, and a slice does not hold its own last moment.
   */
  @Override
  public void message(TimedCall.Track sender, long sent, TimedCall receiver) throws IOException {
    if (cut.isEmpty()) {
      long arrived = Math.max(receiver.end - 1, Math.max(sent, receiver.start));
      json.raw(DEPARTURE).digits(++messages, 0).raw(places[sender.number()]);
      json.digits(sent, MICROSECONDS).raw(END);
      json.raw(ARRIVAL).digits(messages, 0).raw(places[receiver.track.number()]);
      json.digits(arrived, MICROSECONDS).raw(END);
    }
  }

  /** Ends the file, and gives the moment at which it became too large, if it did. */
  OptionalLong finish() throws IOException {
    json.close(']').close('}').raw(bytes("\n"));
    return cut;
  }

  private boolean slice(TimedCall call) throws IOException {
    if (cut.isEmpty() && json.size() > MAX_GIGABYTES * 1_000_000_000) {
      cut = OptionalLong.of(call.end);
    }
    if (cut.isEmpty()) {
      json.raw(names[call.name.number()]).raw(places[call.track.number()]);
      json.digits(call.start, MICROSECONDS).raw(DURATION);
      json.digits(call.end - call.start, MICROSECONDS);
    }
    return cut.isEmpty();
  }

  private Json label(String what, int rank, int tid) throws IOException {
    json.line().open('{').key("ph").string("M").key("name").string(what);
    return json.key("pid").number(rank).key("tid").number(tid).key("args").open('{').key("name");
  }

  /** Perfetto wants threads to differ across processes too, and takes 0 for the kernel's idler. */
  private static int tid(TimedCall.Track track) {
    return track.number() + 1;
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
