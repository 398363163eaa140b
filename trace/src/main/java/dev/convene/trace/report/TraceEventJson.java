package dev.convene.trace.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedRank;
import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * Writes trace.json in the Trace Event format, which Perfetto opens. A rank is a process, a call is
 * a slice, and a message is a flow. Each event has a line of its own.
 *
 * <p>The file can hold gigabytes, and a generator call for each key and value is too slow for that
 * (see docs/performance.md). So the text between an event's numbers is encoded once and written
 * raw, and the generator sees only a sequence of root values. The fragments below hold all commas
 * and brackets.
 */
final class TraceEventJson implements ReplayListener {
  /** About 17 million calls with their messages. The logs of a large job could make terabytes. */
  static final long MAX_GIGABYTES = 4;

  private static final SerializedString DURATION = fragment(",\"dur\":");
  private static final SerializedString ARGUMENTS = fragment(",\"args\":{\"bytes\":");
  private static final SerializedString PEER = fragment(",\"peer\":");
  private static final SerializedString WAITED_FOR = fragment(",\"waitedFor\":");
  private static final SerializedString COUNT = fragment(",\"calls\":");
  private static final SerializedString UNFINISHED = fragment(",\"unfinished\":true");
  private static final SerializedString END_OF_ARGUMENTS = fragment("}}");
  private static final SerializedString FLOW_START =
      fragment(",\n{\"ph\":\"s\",\"name\":\"message\",\"cat\":\"message\",\"id\":");
  private static final SerializedString FLOW_END =
      fragment(",\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"message\",\"cat\":\"message\",\"id\":");

  private final CountingStream out;
  private final JsonGenerator json;

  // Fragments by the number of a name, a track and a communicator.
  private final SerializedString[] sliceStarts;
  private final SerializedString[] trackFields;
  private final SerializedString[] commFields;

  private final char[] digits = new char[24];
  private long messages;
  private OptionalLong cut = OptionalLong.empty();

  TraceEventJson(OutputStream file, Trace trace, List<TimedCall.Track> tracks) throws IOException {
    out = new CountingStream(file);
    json = JsonGenerators.create(out).setRootValueSeparator(null);
    sliceStarts = new SerializedString[trace.names().size()];
    for (CallName name : trace.names()) {
      sliceStarts[name.number()] =
          fragment(
              ",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\""
                  .formatted(
                      JsonGenerators.quoted(name.text()),
                      name.category().name().toLowerCase(Locale.ROOT)));
    }
    trackFields =
        tracks.stream()
            .map(
                track ->
                    fragment(",\"pid\":" + track.rank() + ",\"tid\":" + tid(track) + ",\"ts\":"))
            .toArray(SerializedString[]::new);
    commFields =
        trace.communicators().stream()
            .map(comm -> fragment(",\"comm\":\"" + comm.hexId() + "\""))
            .toArray(SerializedString[]::new);
    String separator = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    for (TracedRank rank : trace.ranks()) {
      json.writeRaw(separator);
      label(
          "process_name",
          rank.number(),
          0,
          "rank " + rank.number() + " on " + rank.header().host());
      separator = ",\n";
    }
    for (TimedCall.Track track : tracks) {
      json.writeRaw(separator);
      label("thread_name", track.rank(), tid(track), "thread " + track.thread());
    }
  }

  @Override
  public void call(TimedCall call) throws IOException {
    if (!hasRoomFor(call)) {
      return;
    }
    startSlice(call);
    number(ARGUMENTS, call.bytes);
    if (call.comm != null) {
      json.writeRaw(commFields[call.comm.number()]);
    }
    if (call.peer >= 0) {
      number(PEER, call.peer);
    }
    if (call.waited > 0) {
      number(WAITED_FOR, call.waitedFor);
    }
    if (call.count > 1) {
      number(COUNT, call.count);
    }
    if (call.open) {
      json.writeRaw(UNFINISHED);
    }
    json.writeRaw(END_OF_ARGUMENTS);
  }

  @Override
  public void region(TimedCall region) throws IOException {
    if (hasRoomFor(region)) {
      startSlice(region);
      json.writeRaw('}');
    }
  }

  @Override
  public void message(TimedCall.Track sender, long sent, TimedCall receiver) throws IOException {
    if (cut.isEmpty()) {
      messages++;
      flowEvent(FLOW_START, sender, sent);
      // A viewer binds a flow to the slice that contains its time, and a slice excludes its end.
      flowEvent(
          FLOW_END, receiver.track, Math.max(receiver.end - 1, Math.max(sent, receiver.start)));
    }
  }

  /** Ends the file. Returns the time at which it reached its size limit, if it did. */
  OptionalLong finish() throws IOException {
    json.writeRaw("]}\n");
    json.close();
    return cut;
  }

  private boolean hasRoomFor(TimedCall call) {
    if (cut.isEmpty() && out.count + json.getOutputBuffered() > MAX_GIGABYTES * 1_000_000_000) {
      cut = OptionalLong.of(call.end);
    }
    return cut.isEmpty();
  }

  private void startSlice(TimedCall call) throws IOException {
    json.writeRaw(sliceStarts[call.name.number()]);
    microseconds(trackFields[call.track.number()], call.start);
    microseconds(DURATION, call.end - call.start);
  }

  private void flowEvent(SerializedString start, TimedCall.Track track, long time)
      throws IOException {
    number(start, messages);
    microseconds(trackFields[track.number()], time);
    json.writeRaw('}');
  }

  private void label(String what, int rank, int tid, String text) throws IOException {
    json.writeStartObject();
    json.writeStringField("ph", "M");
    json.writeStringField("name", what);
    json.writeNumberField("pid", rank);
    json.writeNumberField("tid", tid);
    json.writeObjectFieldStart("args");
    json.writeStringField("name", text);
    json.writeEndObject();
    json.writeEndObject();
  }

  private void number(SerializedString before, long value) throws IOException {
    json.writeRaw(before);
    json.writeNumber(value);
  }

  /** Writes three decimals, so that every nanosecond is kept. */
  private void microseconds(SerializedString before, long nanoseconds) throws IOException {
    json.writeRaw(before);
    if (nanoseconds < 0) {
      json.writeNumber(BigDecimal.valueOf(nanoseconds, 3));
      return;
    }
    long whole = nanoseconds / 1000;
    int point = NumberOutput.outputLong(whole, digits, 0);
    // Adding 1000 keeps the fraction's leading zeros. The point then replaces the 1.
    int end = NumberOutput.outputInt(1000 + (int) (nanoseconds - 1000 * whole), digits, point);
    digits[point] = '.';
    json.writeRaw(digits, 0, end);
  }

  /** Perfetto needs thread ids that differ across processes, and takes 0 for Linux's idle task. */
  private static int tid(TimedCall.Track track) {
    return track.number() + 1;
  }

  private static SerializedString fragment(String text) {
    return new SerializedString(text);
  }

  private static final class CountingStream extends FilterOutputStream {
    long count;

    CountingStream(OutputStream out) {
      super(out);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
      out.write(bytes, from, length);
      count += length;
    }
  }
}
