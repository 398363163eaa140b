package dev.convene.runtime.tool;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Forwarding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.face.Pleas;
import dev.convene.runtime.head.ProcessTable;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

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
  private final List<Watch> watches = new CopyOnWriteArrayList<>();

  /** The job of the command line, which takes the input that is sent to the launcher. */
  private volatile int launched;

  /**
   * Pieces of input must stay in order, yet a rank that does not read must not hold up the rest.
   */
  private CompletableFuture<?> feeding = CompletableFuture.completedFuture(Status.SUCCESS);

  Audience(Cable cable, Encoding encoding, Proc tool, Proc server, Orders orders) {
    this.cable = cable;
    this.encoding = encoding;
    this.tool = tool;
    this.server = server;
    this.orders = orders;
    venue = orders.venue();
    feedback = new Feedback(cable, encoding, server);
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
      watches.forEach(Watch::leave);
      cable.close();
    }
  }

  void launched(int job, JobSpec spec) {
    launched = job;
    watch(job, spec);
  }

  /** Completes when the tool has been told of the end of each job that it knows. */
  CompletableFuture<Void> told() {
    return CompletableFuture.allOf(
        watches.stream().map(watch -> watch.ended).toArray(CompletableFuture<?>[]::new));
  }

  void close() {
    cable.close();
  }

  private void answer(Cable.Letter letter) {
    int tag = letter.tag();
    // libpmix 6 takes its tags from the upper half when it has started the launcher.
    if (Integer.compareUnsigned(tag, Header.FIRST_REQUEST_TAG) < 0) {
      return; // A heartbeat, or an event that a tool passes on to the launcher as its child.
    }
    Unpacker in = new Unpacker(letter.body(), encoding);
    try {
      switch (Request.read(in)) {
        case Request.Describe _ -> cable.send(tag, describe(tool.job(), Map.of()));
        case Request.Finalize _ -> reply(tag, Status.SUCCESS);
        case Request.RegisterEvents events -> {
          reply(tag, Status.SUCCESS);
          feedback.register(events.codes());
          jobs().forEach(job -> watch(job.job(), job.spec()));
        }
        case Request.DeregisterEvents events -> feedback.deregister(events.codes());
        case Request.Query query -> query(tag, query);
        case Request.Spawn spawn -> spawn(tag, spawn);
        case Request.Notify notify when notify.code() == Event.RELEASE -> release(tag, notify);
        case Request.JobControl control -> control(tag, control);
        case Request.Get _ -> reply(tag, Status.NOT_FOUND);
        case Request.Other(int command) when command == Forwarding.PULL ->
            pull(tag, Forwarding.pull(in));
        case Request.Other(int command) when command == Forwarding.PUSH ->
            push(tag, Forwarding.push(in));
        case Request.Other(int command) when command == Forwarding.DEREGISTER ->
            reply(
                tag,
                feedback.stopPulling(Forwarding.deregister(in))
                    ? Status.SUCCESS
                    : Status.NOT_FOUND);
        default -> reply(tag, Status.NOT_SUPPORTED);
      }
    } catch (JobException e) {
      refuse(tag, Status.NOT_FOUND, e);
    }
  }

  private void query(int tag, Request.Query query) throws JobException {
    List<Info> answers = new ArrayList<>();
    for (Request.Query.Question question : query.questions()) {
      for (String key : question.keys()) {
        answer(key, question.qualifiers()).ifPresent(value -> answers.add(new Info(key, value)));
      }
    }
    if (answers.isEmpty()) {
      reply(tag, Status.NOT_SUPPORTED);
    } else {
      cable.send(tag, success().list(DataType.INFO, answers).toArray());
    }
  }

  private Optional<Value> answer(String key, Directives qualifiers) throws JobException {
    return Optional.ofNullable(
        switch (key) {
          case "pmix.qry.ns" ->
              Value.of(String.join(",", jobs().stream().map(Message.Launch::name).toList()));
          case "pmix.qry.spawn" ->
              Value.of(
                  "PMIX_HOST,PMIX_HOSTFILE,PMIX_WDIR,PMIX_MAPBY,PMIX_RANKBY,PMIX_BINDTO,PMIX_PPR");
          case "pmix.qry.debug" ->
              Value.of(
                  "PMIX_DEBUG_STOP_ON_EXEC,PMIX_DEBUG_STOP_IN_INIT,PMIX_DEBUG_STOP_IN_APP,PMIX_DEBUG_TARGET");
          case ProcessTable.ALL, ProcessTable.LOCAL -> {
            Message.Launch job = job(qualifiers.text("pmix.nspace").orElse(""));
            yield ProcessTable.of(
                key, Tree.ROOT, job, Engine.await(venue.survey(job.job(), new Errand.States())));
          }
          default -> null;
        });
  }

  private void spawn(int tag, Request.Spawn request) {
    Watch watch;
    try {
      watch =
          Watch.spawn(
              venue, feedback, orders.spawn(request), Orders.forwarded(request.directives()));
    } catch (JobException e) {
      refuse(tag, Status.FAILED_TO_LAUNCH, e);
      return;
    }
    keep(watch);
    var _ =
        watch.started.whenComplete(
            (size, failure) -> {
              if (failure != null) {
                refuse(tag, Status.FAILED_TO_LAUNCH, failure);
              } else {
                Map<String, Value> facts =
                    Map.of(Keys.JOB_SIZE.name(), new Value.Int(DataType.UINT32, size));
                cable.send(
                    tag, Replies.spawned(success(), describe(watch.name(), facts)).toArray());
              }
            });
  }

  /** An event that names nobody is for the launcher, and for every job that is held. */
  private void release(int tag, Request.Notify notify) throws JobException {
    List<String> names = Pleas.listed(notify).stream().map(Proc::job).distinct().toList();
    for (Message.Launch job : jobs()) {
      if (names.isEmpty() || names.contains(job.name())) {
        var _ = venue.survey(job.job(), new Errand.Release());
      }
    }
    reply(tag, Status.SUCCESS);
    if (names.isEmpty() || names.contains(server.job())) {
      released.complete(tool);
    }
  }

  private void control(int tag, Request.JobControl control) throws JobException {
    Optional<Signal> signal = Pleas.signal(control.directives());
    if (signal.isEmpty() || control.targets().isEmpty()) {
      reply(tag, Status.NOT_SUPPORTED);
      return;
    }
    for (Proc target : control.targets()) {
      Message.Launch job = job(target.job());
      Engine.await(venue.kill(job.job(), signal.get(), Optional.of(ranks(job, target))));
    }
    cable.send(tag, success().list(DataType.INFO, List.of()).toArray());
  }

  private void pull(int tag, Forwarding.Pull pull) throws JobException {
    for (Proc source : pull.sources()) {
      Message.Launch job = job(source.job());
      watch(job.job(), job.spec());
    }
    cable.send(tag, Forwarding.pulling(success(), pull.id()).toArray());
    feedback.pull(pull);
  }

  private void push(int tag, Forwarding.Push push) throws JobException {
    List<Supplier<CompletableFuture<Survey>>> feeds = new ArrayList<>();
    List<Watch> fed = new ArrayList<>();
    for (Proc named : push.targets()) {
      Proc target = named.job().equals(server.job()) ? new Proc(venue.nameOf(launched), 0) : named;
      Message.Launch job = job(target.job());
      fed.add(watch(job.job(), job.spec()));
      Stdin readers = job.spec().streams().stdin();
      RankSet ranks =
          ranks(
              job,
              target.rank() == Proc.ALL && readers.rank() >= 0
                  ? new Proc(job.name(), readers.rank())
                  : target);
      if (push.bytes().length > 0) {
        ranks.forEach(
            rank -> feeds.add(() -> venue.survey(job.job(), new Errand.Feed(rank, push.bytes()))));
      }
    }
    CompletableFuture<Survey> taken = feeding.thenApply(before -> Survey.EMPTY);
    for (Supplier<CompletableFuture<Survey>> feed : feeds) {
      taken =
          taken.thenCompose(
              before -> feed.get().thenApply(survey -> Survey.of(List.of(before, survey))));
    }
    feeding =
        taken
            .exceptionally(ended -> Survey.problem("the job has ended"))
            .thenAccept(
                survey -> {
                  survey.problems().forEach(feedback::say);
                  reply(tag, survey.problems().isEmpty() ? Status.SUCCESS : Status.ERROR);
                  if (push.last()) {
                    fed.forEach(Watch::endInput);
                  }
                });
  }

  private synchronized Watch watch(int job, JobSpec spec) {
    return watches.stream()
        .filter(watch -> !watch.number.isCompletedExceptionally() && watch.number.getNow(0) == job)
        .findFirst()
        .orElseGet(() -> keep(Watch.follow(venue, feedback, job, spec)));
  }

  private Watch keep(Watch watch) {
    watches.add(watch);
    var _ = watch.ended.thenRun(() -> watches.remove(watch));
    return watch;
  }

  private List<Message.Launch> jobs() throws JobException {
    return Engine.await(venue.launches());
  }

  private Message.Launch job(String name) throws JobException {
    return jobs().stream()
        .filter(job -> job.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new JobException("there is no job " + RawText.quoted(name)));
  }

  private static RankSet ranks(Message.Launch job, Proc target) throws JobException {
    int size = job.placement().size();
    if (target.rank() == Proc.ALL) {
      return RankSet.upTo(size);
    } else if (target.rank() < 0 || target.rank() >= size) {
      throw new JobException("there is no " + target);
    }
    return RankSet.of(IntStream.of(target.rank()));
  }

  private byte[] describe(String job, Map<String, Value> facts) {
    return new JobInfo(job, facts, List.of(), List.of(), Map.of()).toArray(encoding);
  }

  private Packer success() {
    return new Packer(encoding).status(Status.SUCCESS);
  }

  private void refuse(int tag, Status status, Throwable cause) {
    feedback.say(String.valueOf(cause.getMessage()));
    reply(tag, status);
  }

  private void reply(int tag, Status status) {
    cable.send(tag, new Packer(encoding).status(status).toArray());
  }
}
