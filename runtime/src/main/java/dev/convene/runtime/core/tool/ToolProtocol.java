package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_RELEASE;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_CUSTOM_RANGE;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDERR_CHANNEL;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT_CHANNEL;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTNAME;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_SERVER_URI;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.HeadRequestHandler;
import dev.convene.runtime.core.head.JobEvents;
import dev.convene.runtime.core.head.Target;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.pmi.ClientConnection;
import dev.convene.runtime.core.pmi.PmixProtocol;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Serves one tool's requests, and sends it the events and the output that it has asked for. */
final class ToolProtocol extends PmixProtocol {
  private static final int MAX_KEPT_EVENTS = 1024;
  private static final int MAX_PULLS = 4096;

  /** Runs when the tool releases the launcher itself. */
  Runnable launcherReleased = () -> {};

  /** The job of the command line, which takes the input that is pushed to the launcher. */
  int commandJob;

  private final ToolServer server;
  private final Head head;
  private final Clock clock;
  private final Proc name;
  private final PushedInput input;
  private final FileCalls files;
  private final List<JobWatch> watches = new ArrayList<>();
  private final List<IoForwarding.Pull> pulls = new ArrayList<>();
  private final Set<Integer> eventCodes = new HashSet<>();

  private boolean hasDefaultHandler;

  /** Why pushed input was last lost. */
  private String inputProblem = "";

  /** {@code sent} tells whether the default handler has had the event. */
  private record KeptEvent(Event event, boolean sent) {}

  /** Events that came before their handler, as they do when a tool registers after its spawn. */
  private final Deque<KeptEvent> keptEvents = new ArrayDeque<>();

  /** The next step of closing, once the pool closes. */
  private Clock.@Nullable Timer closing;

  ToolProtocol(ToolServer server, ClientConnection client, Encoding encoding, Proc name) {
    super(client, encoding, server.messageQuota);
    this.server = server;
    this.name = name;
    head = server.head;
    clock = server.platform.clock();
    input = new PushedInput(head, clock);
    String host = server.platform.host().name();
    files = new FileCalls(server.platform, host, Patience.DEFAULT.stallAfter(), this::print);
  }

  @Override
  protected void serve(int tag, PmixRequest request, Unpacker rest) {
    try {
      switch (request) {
        case PmixRequest.Describe _ -> send(tag, describe(name.job(), Map.of()));
        case PmixRequest.Finalize _ -> answer(tag, Status.SUCCESS);
        case PmixRequest.Get _ -> answer(tag, Status.NOT_FOUND);
        case PmixRequest.Spawn spawn -> spawn(tag, spawn);
        case PmixRequest.Abort abort -> abort(tag, abort, rest.list(DataType.PROC, Proc.class));
        case PmixRequest.Notify notify when notify.code() == PMIX_DEBUGGER_RELEASE ->
            release(tag, notify.details().procs(PMIX_EVENT_CUSTOM_RANGE));
        case PmixRequest.Other(int code) when code == IoForwarding.PULL ->
            pull(tag, IoForwarding.pull(rest));
        case PmixRequest.Other(int code) when code == IoForwarding.PUSH ->
            push(tag, IoForwarding.push(rest));
        case PmixRequest.Other(int code) when code == IoForwarding.DEREGISTER -> {
          long id = IoForwarding.deregister(rest);
          answer(tag, pulls.removeIf(pull -> pull.id() == id) ? Status.SUCCESS : Status.NOT_FOUND);
        }
        default -> answer(tag, Status.NOT_SUPPORTED);
      }
    } catch (JobException e) {
      refuse(tag, Status.NOT_FOUND, e.failure().message());
    }
  }

  @Override
  protected void askHead(HeadRequest request, Consumer<HeadRequest.Reply> answer) {
    if (request instanceof HeadRequest.Kill kill && kill.targets().equals(List.of(Proc.all("")))) {
      // prun sends this after each push that has failed. Its user has asked for nothing.
      answer.accept(HeadRequest.Reply.of(Status.NOT_FOUND));
      return;
    }
    try {
      HeadRequestHandler.handleForTool(
          head, name, request, reply -> answer.accept(withUri(request, reply)));
    } catch (JobException e) {
      print(e.failure().message());
      answer.accept(HeadRequest.Reply.of(Status.NOT_FOUND));
    }
  }

  @Override
  protected void subscribe(List<Integer> codes) {
    head.launched().forEach(job -> watch(job.job()));
    hasDefaultHandler |= codes.isEmpty();
    codes.stream().filter(JobWatch.EVENTS::contains).forEach(eventCodes::add);
    for (int left = keptEvents.size(); left > 0; left--) {
      offer(keptEvents.remove());
    }
  }

  @Override
  protected void unsubscribe(List<Integer> codes) {
    hasDefaultHandler &= !codes.contains(PmixRequest.DeregisterEvents.ALL);
    codes.forEach(eventCodes::remove);
  }

  /** Watches a job, unless the tool does so already. */
  void watch(int job) {
    if (client.isOpen() && watches.stream().noneMatch(watch -> watch.isOn(job))) {
      newWatch().follow(job);
    }
  }

  /** Sends an event, or keeps it until the tool registers for it. */
  void offer(Event event) {
    offer(new KeptEvent(event, false));
  }

  /**
   * An event stays kept after the default handler has had it, for a handler that names its code.
   */
  private void offer(KeptEvent kept) {
    Event event = kept.event();
    boolean toDefault = hasDefaultHandler && !kept.sent();
    if (toDefault) {
      sendEvent(JobEvents.forAnyHandler(event));
    } else if (eventCodes.contains(event.code())) {
      sendEvent(event);
    }
    if (!eventCodes.contains(event.code())) {
      keptEvents.add(new KeptEvent(event, toDefault || kept.sent()));
      if (keptEvents.size() > MAX_KEPT_EVENTS) {
        keptEvents.remove();
      }
    }
  }

  /**
   * Sends output to each pull that matches. With none, it is printed if its channel is forwarded.
   */
  void output(String job, Output output, int forwarded, Runnable consumed) {
    int channel =
        output.stream() == StreamName.STDOUT ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL;
    Proc source = new Proc(job, output.rank());
    List<Long> ids =
        pulls.stream()
            .filter(pull -> pull.matches(source, channel))
            .map(IoForwarding.Pull::id)
            .toList();
    if (ids.isEmpty() && (forwarded & channel) == 0) {
      consumed.run();
      return;
    }
    for (long id : ids.isEmpty() ? List.of(IoForwarding.PRINT) : ids) {
      sendOutput(source, channel, id, output.bytes());
    }
    client.whenSent(consumed);
  }

  /** Has the tool print a line on its stderr. */
  void print(String text) {
    byte[] line = RawText.encode("convene: " + text + "\n");
    sendOutput(server.name, PMIX_FWD_STDERR_CHANNEL, IoForwarding.PRINT, line);
  }

  void ended(JobWatch watch) {
    watches.remove(watch);
    if (closing != null && watches.isEmpty()) {
      flushAndHangUp();
    }
  }

  /** Hangs up when the watched jobs have ended, or after the limit. */
  void close(Duration limit) {
    closing = clock.after(watches.isEmpty() ? Duration.ZERO : limit, this::flushAndHangUp);
  }

  /** The connection has closed. */
  void left() {
    List.copyOf(watches).forEach(JobWatch::stop);
    if (closing != null) {
      closing.cancel();
    }
  }

  private void flushAndHangUp() {
    requireNonNull(closing).cancel();
    closing = clock.after(ToolServer.FLUSH_LIMIT, client::hangUp);
    client.whenSent(client::hangUp);
  }

  /** Adds the server's URI to the answer of a query for it, since the Head does not know it. */
  private HeadRequest.Reply withUri(HeadRequest request, HeadRequest.Reply reply) {
    List<Published> values = new ArrayList<>(reply.values());
    if (request instanceof HeadRequest.Query query) {
      for (HeadRequest.Question question : query.questions()) {
        if (question.key().equals(PMIX_SERVER_URI)) {
          server
              .uriOn(question.qualifier(PMIX_HOSTNAME))
              .ifPresent(uri -> values.add(new Published(name, PMIX_SERVER_URI, Value.of(uri))));
        }
      }
    }
    return values.isEmpty() ? reply : new HeadRequest.Reply(Status.SUCCESS, values);
  }

  private void spawn(int tag, PmixRequest.Spawn request) {
    JobWatch.SpawnAnswer reply =
        new JobWatch.SpawnAnswer() {
          @Override
          public void started(String job, int size) {
            byte[] jobInfo =
                describe(job, Map.of(PMIX_JOB_SIZE, new Value.Int(DataType.UINT32, size)));
            answer(tag, Status.SUCCESS, out -> Replies.spawned(out, jobInfo));
          }

          @Override
          public void failed(String reason) {
            refuse(tag, Status.FAILED_TO_LAUNCH, reason);
          }
        };
    new ToolSpawn(server, this, files).start(request, reply);
  }

  /** Ends the named jobs as a whole, each with its family. */
  private void abort(int tag, PmixRequest.Abort abort, List<Proc> procs) throws JobException {
    String reason = abort.message().isEmpty() ? "" : ": " + RawText.quoted(abort.message());
    int status = (abort.code() & 0xff) == 0 ? 1 : abort.code() & 0xff;
    Failure cause =
        new Failure.Unable(
            status, "a PMIx tool aborted the job with code " + abort.code() + reason);
    for (Target target : Target.of(head, procs)) {
      head.submitted(target.job().job()).cancel(cause, Signal.TERM);
    }
    answer(tag, procs.isEmpty() ? Status.NOT_SUPPORTED : Status.SUCCESS);
  }

  /** A release that names no job is for the launcher, and for every job that is held. */
  private void release(int tag, List<Proc> listed) throws JobException {
    List<String> jobs = listed.stream().map(Proc::job).toList();
    for (Message.Launch job : head.launched()) {
      if (jobs.isEmpty() || jobs.contains(job.name())) {
        head.inspector(job.job()).send(new InspectRequest.Release(), released -> {});
      }
    }
    answer(tag, Status.SUCCESS);
    if (jobs.isEmpty() || jobs.contains(server.name.job())) {
      launcherReleased.run();
    }
  }

  private void pull(int tag, IoForwarding.Pull pull) throws JobException {
    Target.of(head, pull.sources()).forEach(source -> watch(source.job().job()));
    if (pulls.size() == MAX_PULLS) {
      refuse(tag, Status.OUT_OF_RESOURCE, "a tool can have at most " + MAX_PULLS + " pulls");
    } else {
      pulls.add(pull);
      answer(tag, Status.SUCCESS, out -> IoForwarding.pulling(out, pull.id()));
    }
  }

  private void push(int tag, IoForwarding.Push push) {
    Proc command = Proc.all(head.nameOf(commandJob));
    List<Proc> names =
        push.targets().stream()
            .map(to -> to.job().equals(server.name.job()) ? command : to)
            .toList();
    List<Target> targets;
    try {
      targets = Target.of(head, names);
    } catch (JobException e) {
      // prun ends the input of a job that may have ended itself. Nothing is lost then.
      if (push.bytes().length > 0) {
        printLostInput(e.failure().message());
      }
      answer(tag, Status.NOT_FOUND);
      return;
    }
    if (!input.hasRoomFor(push.bytes())) {
      refuse(tag, Status.OUT_OF_RESOURCE, PushedInput.FULL);
      return;
    }
    targets.forEach(target -> watch(target.job().job()));
    input.add(
        targets,
        push.bytes(),
        problems -> {
          problems.stream().limit(1).forEach(this::printLostInput);
          answer(tag, problems.isEmpty() ? Status.SUCCESS : Status.ERROR);
          for (JobWatch watch : watches) {
            if (push.last() && targets.stream().anyMatch(to -> watch.isOn(to.job().job()))) {
              watch.closeInput();
            }
          }
        });
  }

  /** A tool that pushes a stream would get the same line for each piece. */
  private void printLostInput(String problem) {
    if (!problem.equals(inputProblem)) {
      inputProblem = problem;
      print(problem);
    }
  }

  boolean isConnected() {
    return client.isOpen();
  }

  JobWatch newWatch() {
    watches.add(new JobWatch(server, this));
    return watches.getLast();
  }

  /** The tool prints the reason, because a status alone does not say what went wrong. */
  @Override
  protected void refuse(int tag, Status status, String reason) {
    print(reason);
    answer(tag, status);
  }

  private void sendOutput(Proc source, int channel, long id, byte[] bytes) {
    client.send(IoForwarding.OUTPUT_TAG, IoForwarding.output(encoding, source, channel, id, bytes));
  }

  private byte[] describe(String job, Map<String, Value> keys) {
    return new JobInfo(job, keys, List.of(), List.of(), Map.of()).toArray(encoding);
  }
}
