package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Forwarding;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Request;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What one tool is sent unasked: the events and the output that it has signed up for. */
final class Feedback {
  private static final int MAX_KEPT = 1024;
  private static final int MAX_PULLS = 4096;

  private final Cable cable;
  private final Encoding encoding;
  private final Proc server;
  private final Set<Integer> codes = new HashSet<>();
  private final List<Forwarding.Pull> pulls = new ArrayList<>();

  /** Events that came before their handler, as they do when a tool registers after its spawn. */
  private final Deque<Event> kept = new ArrayDeque<>();

  Feedback(Cable cable, Encoding encoding, Proc server) {
    this.cable = cable;
    this.encoding = encoding;
    this.server = server;
  }

  /** With no codes, for all events. */
  synchronized void register(List<Integer> wanted) {
    codes.addAll(
        wanted.isEmpty()
            ? List.of(Request.DeregisterEvents.ALL)
            : wanted.stream().filter(Watch.EVENTS::contains).toList());
    List<Event> earlier = List.copyOf(kept);
    kept.clear();
    earlier.forEach(this::offer);
  }

  synchronized void deregister(List<Integer> unwanted) {
    unwanted.forEach(codes::remove);
  }

  /** No output comes before the reply, and none is missed after it. */
  synchronized void pull(Forwarding.Pull pull, Reply reply) {
    if (pulls.size() == MAX_PULLS) {
      reply.refuse(Status.OUT_OF_RESOURCE, "a tool can have at most " + MAX_PULLS + " pulls");
    } else {
      pulls.add(pull);
      reply.success(out -> Forwarding.pulling(out, pull.id()));
    }
  }

  synchronized boolean stopPulling(long id) {
    return pulls.removeIf(pull -> pull.id() == id);
  }

  synchronized void event(int code, String job, Info... more) {
    List<Info> details = new ArrayList<>(List.of(more));
    details.add(new Info(PMIX_EVENT_AFFECTED_PROC, Proc.all(job)));
    details.add(new Info(PMIX_NSPACE, Value.of(job)));
    details.add(
        new Info(
            PMIX_EVENT_TIMESTAMP, new Value.Int(DataType.TIME, Instant.now().getEpochSecond())));
    offer(new Event(code, server, details));
  }

  /**
   * Output that the tool has not pulled is printed by it, if its channel is among {@code
   * forwarded}.
   */
  synchronized void output(String job, Output output, int forwarded, Runnable consumed) {
    int channel =
        output.stream() == StreamName.STDOUT ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL;
    Proc source = new Proc(job, output.rank());
    List<Long> ids =
        pulls.stream()
            .filter(pull -> (pull.channels() & channel) != 0)
            .filter(
                pull -> pull.sources().contains(source) || pull.sources().contains(Proc.all(job)))
            .map(Forwarding.Pull::id)
            .toList();
    if (ids.isEmpty() && (forwarded & channel) == 0) {
      consumed.run();
      return;
    }
    for (long id : ids.isEmpty() ? List.of(0L) : ids) {
      cable.send(
          Forwarding.OUTPUT_TAG, Forwarding.output(encoding, source, channel, id, output.bytes()));
    }
    cable.whenSent(consumed);
  }

  /** Has the tool print a line. */
  void say(String text) {
    byte[] line = RawText.encode("convene: " + text + "\n");
    cable.send(
        Forwarding.OUTPUT_TAG,
        Forwarding.output(encoding, server, PMIX_FWD_STDERR_CHANNEL, 0, line));
  }

  private void offer(Event event) {
    if (codes.contains(event.code()) || codes.contains(Request.DeregisterEvents.ALL)) {
      cable.send(Replies.EVENT_TAG, Replies.event(encoding, event));
    } else {
      kept.add(event);
      if (kept.size() > MAX_KEPT) {
        kept.remove();
      }
    }
  }
}
