package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Forwarding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.pmi.PmixDirectives;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Answers one tool's requests, in turn, until it leaves. Its jobs end with it. */
final class Audience {
  /** Completes when the tool releases the launcher itself, and fails if it leaves first. */
  final CompletableFuture<Proc> released = new CompletableFuture<>();

  private final Cable cable;
  private final Encoding encoding;
  private final Proc tool;
  private final Proc server;
  private final Orders orders;
  private final Venue venue;
  private final Feedback feedback;
  private final Watches watches;
  private final Pushes pushes;

  /** The job of the command line, which takes the input that is sent to the launcher. */
  private volatile int launched;

  Audience(Cable cable, Encoding encoding, Proc tool, Proc server, Orders orders) {
    this.cable = cable;
    this.encoding = encoding;
    this.tool = tool;
    this.server = server;
    this.orders = orders;
    venue = orders.venue();
    feedback = new Feedback(cable, encoding, server);
    watches = new Watches(venue, feedback);
    pushes = new Pushes(venue, watches);
  }

  /** Answers these, which have been read already, and then all that follow. */
  void serve(List<Cable.Letter> early, Consumer<String> remarks) {
    try {
      cable.settle();
      early.forEach(this::answer);
      while (true) {
        answer(cable.receive());
      }
    } catch (MalformedException e) {
      remarks.accept("dropped a PMIx tool: " + e.getMessage());
    } catch (IOException expected) {
      // It has left.
    } finally {
      released.completeExceptionally(
          new JobException("the tool has left without releasing the launcher"));
      watches.leave();
      cable.close();
    }
  }

  void launched(int job, JobSpec spec) {
    launched = job;
    watches.on(job, spec);
  }

  /** Completes when the tool has been told of the end of each job that it knows. */
  CompletableFuture<Void> told() {
    return watches.ended();
  }

  void close() {
    cable.close();
  }

  private void answer(Cable.Letter letter) {
    // libpmix 6 takes its tags from the upper half when it has started the launcher.
    if (Integer.compareUnsigned(letter.tag(), Header.FIRST_REQUEST_TAG) < 0) {
      return; // A heartbeat, or an event that a tool passes on to the launcher as its child.
    }
    Unpacker in = new Unpacker(letter.body(), encoding);
    Reply reply = new Reply(cable, encoding, feedback, letter.tag());
    try {
      switch (Request.read(in)) {
        case Request.Describe _ -> cable.send(letter.tag(), describe(tool.job(), Map.of()));
        case Request.Finalize _ -> reply.status(Status.SUCCESS);
        case Request.RegisterEvents events -> register(events, reply);
        case Request.DeregisterEvents events -> feedback.deregister(events.codes());
        case Request.Query query -> query(query, reply);
        case Request.Spawn spawn -> spawn(spawn, reply);
        case Request.Notify notify when notify.code() == PMIX_DEBUGGER_RELEASE ->
            release(notify, reply);
        case Request.JobControl control -> control(control, reply);
        case Request.Get _ -> reply.status(Status.NOT_FOUND);
        case Request.Other(int command) when command == Forwarding.PULL ->
            pull(Forwarding.pull(in), reply);
        case Request.Other(int command) when command == Forwarding.PUSH ->
            push(Forwarding.push(in), reply);
        case Request.Other(int command) when command == Forwarding.DEREGISTER ->
            reply.status(
                feedback.stopPulling(Forwarding.deregister(in))
                    ? Status.SUCCESS
                    : Status.NOT_FOUND);
        default -> reply.status(Status.NOT_SUPPORTED);
      }
    } catch (JobException e) {
      reply.refuse(Status.NOT_FOUND, e.failure().message());
    }
  }

  private void register(Request.RegisterEvents events, Reply reply) throws JobException {
    // Before the reply, after which the tool counts on hearing of their ends.
    venue.jobs().forEach(job -> watches.on(job.job(), job.spec()));
    reply.status(Status.SUCCESS);
    feedback.register(events.codes());
  }

  private void query(Request.Query query, Reply reply) throws JobException {
    List<Info> answers = new Inquiry(venue).answers(query);
    if (answers.isEmpty()) {
      reply.status(Status.NOT_SUPPORTED);
    } else {
      reply.success(out -> out.list(DataType.INFO, answers));
    }
  }

  private void spawn(Request.Spawn request, Reply reply) {
    Watch watch;
    try {
      watch = watches.spawn(orders.spawn(request), Orders.forwarded(request.directives()));
    } catch (JobException e) {
      reply.refuse(Status.FAILED_TO_LAUNCH, e.failure().message());
      return;
    }
    var _ =
        watch.started.whenComplete(
            (size, failure) -> {
              if (failure != null) {
                reply.refuse(Status.FAILED_TO_LAUNCH, String.valueOf(failure.getMessage()));
              } else {
                Map<String, Value> facts =
                    Map.of(PMIX_JOB_SIZE, new Value.Int(DataType.UINT32, size));
                reply.success(out -> Replies.spawned(out, describe(watch.name(), facts)));
              }
            });
  }

  /** An event that names nobody is for the launcher, and for every job that is held. */
  private void release(Request.Notify notify, Reply reply) throws JobException {
    List<String> names = PmixDirectives.listed(notify).stream().map(Proc::job).distinct().toList();
    for (Message.Launch job : venue.jobs()) {
      if (names.isEmpty() || names.contains(job.name())) {
        var _ = venue.survey(job.job(), new InspectRequest.Release());
      }
    }
    reply.status(Status.SUCCESS);
    if (names.isEmpty() || names.contains(server.job())) {
      released.complete(tool);
    }
  }

  private void control(Request.JobControl control, Reply reply) throws JobException {
    Optional<Signal> signal = PmixDirectives.signal(control.directives());
    if (signal.isEmpty() || control.targets().isEmpty()) {
      reply.status(Status.NOT_SUPPORTED);
      return;
    }
    for (Target target : Target.of(venue, control.targets())) {
      PoolBackend.await(venue.kill(target.job().job(), signal.get(), Optional.of(target.ranks())));
    }
    reply.success(out -> out.list(DataType.INFO, List.of()));
  }

  private void pull(Forwarding.Pull pull, Reply reply) throws JobException {
    for (Target source : Target.of(venue, pull.sources())) {
      watches.on(source.job().job(), source.job().spec());
    }
    feedback.pull(pull, reply);
  }

  private void push(Forwarding.Push push, Reply reply) throws JobException {
    List<Proc> names =
        push.targets().stream()
            .map(name -> name.job().equals(server.job()) ? Proc.all(venue.nameOf(launched)) : name)
            .toList();
    pushes.add(push, Target.of(venue, names), reply);
  }

  private byte[] describe(String job, Map<String, Value> facts) {
    return new JobInfo(job, facts, List.of(), List.of(), Map.of()).toArray(encoding);
  }
}
