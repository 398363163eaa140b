package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_RELEASE;
import static dev.convene.pmix.standard.Standard.PMIX_READY_FOR_DEBUG;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Serves the requests that ranks and tools send to the Head. A rank may signal only its own job's
 * family. Its events stay in that family too, unless their range is the whole pool.
 */
public final class HeadRequestHandler {
  private final Head head;
  private final PublishedNames names;
  private @Nullable OutputPulls pulls;

  HeadRequestHandler(Head head) {
    this.head = head;
    names = new PublishedNames(head.clock(), head.config());
  }

  void handle(Message.RequestToHead request) {
    RunningJob run = head.job(request.asker().job()).orElse(null);
    if (run == null) {
      return;
    }
    Consumer<HeadRequest.Reply> answer =
        reply -> head.send(new Message.ReplyFromHead(request.node(), request.id(), reply));
    JobFamily family = run.family();
    PublishedNames.Requester requester =
        new PublishedNames.Requester(request.asker(), request.node(), family);
    switch (request.request()) {
      case HeadRequest.DescribeJobs describe -> {
        describe.jobs().forEach(name -> describeJob(name, request.node()));
        answer.accept(HeadRequest.Reply.of(Status.SUCCESS));
      }
      case HeadRequest.Spawn spawn -> growAndSpawn(run, request, spawn, answer);
      case HeadRequest.Publish publish ->
          answer.accept(HeadRequest.Reply.of(names.publish(requester, publish)));
      case HeadRequest.Lookup lookup -> names.lookup(requester, lookup, answer);
      case HeadRequest.Unpublish unpublish ->
          answer.accept(HeadRequest.Reply.of(names.unpublish(requester, unpublish.names())));
      case HeadRequest.Notify notify ->
          notify(
              run, request.node(), notify, status -> answer.accept(HeadRequest.Reply.of(status)));
      case HeadRequest.Kill kill ->
          answer.accept(HeadRequest.Reply.of(kill(run, request.asker(), kill)));
      case HeadRequest.StartPull pull ->
          answer.accept(HeadRequest.Reply.of(pulls().start(run, request, pull)));
      case HeadRequest.ReadPull read -> pulls().read(request.node(), read.number(), answer);
      case HeadRequest.EndPull end -> pulls().end(request.node(), end.number());
      case HeadRequest.ListGroup group -> {
        if (!run.groups().update(request.asker(), group)) {
          String why = head.config().memory().shortage(head.config().host());
          family.observer().notice("queries will not show a group: " + why);
        }
        answer.accept(HeadRequest.Reply.of(Status.SUCCESS));
      }
      case HeadRequest.Sample sample ->
          new ResourceSample(run, request.asker().rank(), sample, answer).take(head);
      case HeadRequest.Query query -> Queries.answerRank(head, requester, query, answer);
    }
  }

  /** Serves a tool's query or signal. A tool is in no family, and may signal every job. */
  public static void handleForTool(
      Head head, Proc tool, HeadRequest request, Consumer<HeadRequest.Reply> answer)
      throws JobException {
    switch (request) {
      case HeadRequest.Query query -> Queries.answerTool(head, tool, query, answer);
      case HeadRequest.Kill(List<Proc> targets, Signal signal) -> {
        signal(head, targets, signal, "a PMIx tool");
        answer.accept(
            HeadRequest.Reply.of(targets.isEmpty() ? Status.NOT_SUPPORTED : Status.SUCCESS));
      }
      default -> throw new IllegalArgumentException("not a request of tools: " + request);
    }
  }

  void exited(RunningJob run, RankSet ranks) {
    names.exited(run.launch().name(), ranks);
  }

  void ranksEnded(RunningJob run) {
    names.ranksEnded(run.launch().name());
    if (pulls != null) {
      pulls.ranksEnded(run);
    }
    run.groups().close();
    JobEndNotifier.ranksEnded(run, head);
  }

  void restarting(SubmittedJob job) {
    names.restarting(job);
  }

  void ended(SubmittedJob job) {
    names.ended(job);
  }

  /** It is made on first use, so that other jobs do not load its classes. */
  private OutputPulls pulls() {
    if (pulls == null) {
      pulls = new OutputPulls(head);
    }
    return pulls;
  }

  /**
   * Tells a Node of a job whose ranks run. The Nodes have closed a job whose ranks have ended, and
   * would never close it again.
   */
  private void describeJob(String job, int node) {
    head.job(job)
        .filter(RunningJob::isRunning)
        .ifPresent(run -> head.send(new Message.DescribeJob(node, run.launch())));
  }

  private void growAndSpawn(
      RunningJob parent,
      Message.RequestToHead request,
      HeadRequest.Spawn spawn,
      Consumer<HeadRequest.Reply> answer) {
    String here = parent.launch().placement().hostNameOf(request.asker().rank());
    List<HostEntry> others =
        spawn.newHosts().stream().filter(host -> !Hosts.isOwn(host.name(), here)).toList();
    if (others.isEmpty()) {
      spawn(parent, request, spawn, answer);
      return;
    }
    Consumer<Growth> grown =
        growth -> {
          if (parent.isRunning() && growth.failures().isEmpty()) {
            spawn(parent, request, spawn, answer);
          } else if (parent.isRunning()) {
            Failure cause = new Failure.Unable(String.join("\n", growth.failures()));
            parent.family().refuseSpawn(request.asker(), cause, answer);
          }
        };
    head.members().add(others, Map.of(), grown);
  }

  /** A spawned job never waits for slots, since its parent may hold them all. */
  private void spawn(
      RunningJob parent,
      Message.RequestToHead request,
      HeadRequest.Spawn spawn,
      Consumer<HeadRequest.Reply> answer) {
    JobFamily family = parent.family();
    try {
      if (family.isEnding()) {
        throw new JobException("the job is ending");
      }
      JobSpec spec = SpawnedSpecs.spec(parent.launch(), request.asker().rank(), spawn, head);
      SlotLedger.Reservation reservation =
          spawn.options().colocation().isPresent()
              ? head.ledger().asListed(spec, family::has)
              : head.ledger().anywhere(spec, family::has);
      SpawnedSpecs.checkReachable(parent.launch(), spec, reservation.placement());
      Message.Launch child =
          head.newLaunch(spec, reservation)
              .spawnedBy(
                  new Message.Parent(
                      request.asker(), spawn.kvs(), family.offsetsOf(reservation.placement())),
                  parent.launch().blobs());
      family.spawn(child, spawn.options(), answer);
      describeJob(child.name(), request.node());
      if (spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT)) {
        LaunchProgress.follow(
            head, child.name(), () -> tellHeld(parent, request.asker().rank(), child.name()));
      }
    } catch (JobException e) {
      family.refuseSpawn(request.asker(), e.failure(), answer);
    }
  }

  private void tellHeld(RunningJob parent, int rank, String child) {
    if (parent.isRunning()) {
      Proc server = new Proc(head.nameOf(0), 0);
      Event event = JobEvents.progress(PMIX_READY_FOR_DEBUG, server, child, head.clock());
      head.send(new Message.DeliverEvent(parent.id(), event, RankSet.of(rank), true));
    }
  }

  /** Answers when the links of all the jobs that get the event have room for more. */
  private void notify(
      RunningJob source, int node, HeadRequest.Notify notify, Consumer<Status> answer) {
    List<RunningJob> jobs =
        switch (notify.range()) {
          case PROCESS, LAUNCHER -> List.of();
          case JOB -> List.of(source);
          case HOST, SESSION -> List.copyOf(source.family().members());
          case GLOBAL, LISTED -> head.jobs().toList();
        };
    List<RunningJob> missed = new ArrayList<>();
    Countdown sent = new Countdown(jobs.size(), () -> answer.accept(outcome(source, missed)));
    for (RunningJob job : jobs) {
      Placement placement = job.launch().placement();
      RankSet ranks =
          switch (notify.range()) {
            case LISTED -> named(job, notify.listed());
            case HOST ->
                RankSet.of(
                    IntStream.range(0, placement.size())
                        .filter(rank -> placement.nodeOf(rank) == node));
            default -> RankSet.upTo(placement.size());
          };
      if (ranks.isEmpty()) {
        sent.tick();
        continue;
      }
      job.eventWindow()
          .send(
              new Message.DeliverEvent(job.id(), notify.event(), ranks, notify.kept()),
              accepted -> {
                if (!accepted) {
                  missed.add(job);
                }
                sent.tick();
              });
      if (notify.event().code() == PMIX_DEBUGGER_RELEASE) {
        job.inspector().send(new InspectRequest.Release(), released -> {});
      }
    }
  }

  private Status outcome(RunningJob source, List<RunningJob> missed) {
    if (missed.isEmpty()) {
      return Status.SUCCESS;
    }
    String why = head.config().memory().shortage(head.config().host());
    source.family().observer().notice("refused an event: " + why);
    return Status.OUT_OF_RESOURCE;
  }

  private Status kill(RunningJob source, Proc sender, HeadRequest.Kill kill) {
    List<Proc> targets =
        kill.targets().isEmpty() ? List.of(Proc.all(source.launch().name())) : kill.targets();
    try {
      for (Proc target : targets) {
        if (!head.submitted(Target.of(head, target).job().job()).equals(source.family().job())) {
          return Status.NO_PERMISSION;
        }
      }
      for (RunningJob job : source.family().members()) {
        RankSet ranks = named(job, targets);
        if (job.id() != source.id() && !ranks.isEmpty()) {
          source.family().spawned(job).ifPresent(child -> child.signalled(kill.signal(), ranks));
        }
      }
      signal(head, targets, kill.signal(), "rank " + sender.rank() + " of job " + source.id());
      return Status.SUCCESS;
    } catch (JobException noSuchRank) {
      return Status.NOT_FOUND;
    }
  }

  /** A rank that is named twice gets the signal once. */
  private static void signal(Head head, List<Proc> targets, Signal signal, String sender)
      throws JobException {
    List<Integer> jobs = Target.of(head, targets).stream().map(each -> each.job().job()).toList();
    head.jobs()
        .filter(job -> jobs.contains(job.id()))
        .forEach(job -> job.control(signal, named(job, targets), sender));
  }

  private static RankSet named(RunningJob job, List<Proc> procs) {
    int size = job.launch().placement().size();
    return RankSet.of(
        procs.stream()
            .filter(proc -> proc.job().equals(job.launch().name()))
            .flatMapToInt(
                proc ->
                    proc.rank() == Proc.ALL ? IntStream.range(0, size) : IntStream.of(proc.rank()))
            .filter(rank -> rank >= 0 && rank < size));
  }
}
