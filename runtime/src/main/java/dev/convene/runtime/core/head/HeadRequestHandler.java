package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Hears the petitions of ranks. A job may signal and alarm only its own family, unless it speaks to
 * the whole pool.
 */
final class HeadRequestHandler {
  private final Head head;
  private final PublishedNames names;

  HeadRequestHandler(Head head) {
    this.head = head;
    names = new PublishedNames(head.clock(), head.isShared());
  }

  void hear(Message.RequestToHead request) {
    RunningJob run = head.job(request.asker().job()).orElse(null);
    if (run == null) {
      return;
    }
    Consumer<HeadRequest.Reply> answer =
        reply -> head.send(new Message.ReplyFromHead(request.node(), request.id(), reply));
    JobFamily family = head.familyOf(run);
    PublishedNames.Requester requester =
        new PublishedNames.Requester(request.asker(), request.node(), family);
    switch (request.request()) {
      case HeadRequest.DescribeJobs describe -> {
        describe.jobs().forEach(name -> introduce(name, request.node()));
        answer.accept(HeadRequest.Reply.of(Status.SUCCESS));
      }
      case HeadRequest.Spawn spawn -> spawn(run, request, spawn, answer);
      case HeadRequest.Publish publish ->
          answer.accept(HeadRequest.Reply.of(names.publish(requester, publish)));
      case HeadRequest.Lookup lookup -> names.lookup(requester, lookup, answer);
      case HeadRequest.Unpublish unpublish ->
          answer.accept(HeadRequest.Reply.of(names.unpublish(requester, unpublish.names())));
      case HeadRequest.Notify notify ->
          answer.accept(HeadRequest.Reply.of(notify(run, request.node(), notify)));
      case HeadRequest.Kill kill -> answer.accept(HeadRequest.Reply.of(kill(run, kill)));
      case HeadRequest.Query query when ProcessTable.isAskedBy(query) ->
          list(query.questions().getFirst(), request, answer);
      case HeadRequest.Query query ->
          answer.accept(new Queries(head.jobs().toList(), family, request.asker()).answer(query));
    }
  }

  void exited(RunningJob run, RankSet ranks) {
    names.exited(run.launch().name(), ranks);
  }

  void vacated(RunningJob run) {
    names.vacated(run.launch().name());
    // A debugger's daemons stay until they hear this.
    Proc ended = Proc.all(run.launch().name());
    head.jobs()
        .filter(
            job ->
                job.isRunning()
                    && job.launch().spec().debugTarget().equals(Optional.of(ended.job())))
        .forEach(
            job ->
                head.send(
                    new Message.DeliverEvent(
                        job.id(),
                        new Event(
                            PMIX_EVENT_JOB_END,
                            ended,
                            List.of(new Info(PMIX_EVENT_AFFECTED_PROC, ended))),
                        RankSet.upTo(job.launch().placement().size()),
                        true)));
  }

  void ended(JobFamily family) {
    names.ended(family);
  }

  /**
   * A job that is only waiting for its reader has closed on the Nodes, and would never close again.
   */
  private void introduce(String job, int node) {
    head.job(job)
        .filter(RunningJob::isRunning)
        .ifPresent(run -> head.send(new Message.DescribeJob(node, run.launch())));
  }

  /** It never waits for slots, since its parent may hold them all. */
  private void spawn(
      RunningJob parent,
      Message.RequestToHead request,
      HeadRequest.Spawn spawn,
      Consumer<HeadRequest.Reply> answer) {
    JobFamily family = head.familyOf(parent);
    try {
      if (family.isEnding()) {
        throw new JobException("the job is ending");
      }
      JobSpec spec =
          SpawnedSpecs.spec(parent.launch(), request.asker().rank(), spawn, head.ledger().hosts());
      Message.Launch child =
          head.newLaunch(spec, head.ledger().anywhere(spec))
              .spawnedBy(
                  new Message.Parent(request.asker(), spawn.board()), parent.launch().blobs());
      family.spawn(child, answer);
      introduce(child.name(), request.node());
    } catch (JobException e) {
      family.refuseSpawn(request.asker(), e.failure(), answer);
    }
  }

  private void list(
      HeadRequest.Question question,
      Message.RequestToHead request,
      Consumer<HeadRequest.Reply> answer) {
    RunningJob job = head.job(question.qualifiers().getOrDefault(PMIX_NSPACE, "")).orElse(null);
    if (job == null) {
      answer.accept(HeadRequest.Reply.of(Status.NOT_FOUND));
      return;
    }
    job.inspector()
        .send(
            new InspectRequest.States(),
            inspection -> {
              Value table =
                  ProcessTable.of(question.key(), request.node(), job.launch(), inspection);
              answer.accept(
                  new HeadRequest.Reply(
                      Status.SUCCESS,
                      List.of(new Published(request.asker(), question.key(), table))));
            });
  }

  private Status notify(RunningJob source, int node, HeadRequest.Notify notify) {
    List<RunningJob> jobs =
        switch (notify.range()) {
          case PROCESS, LAUNCHER -> List.of();
          case JOB -> List.of(source);
          case HOST, SESSION -> List.copyOf(head.familyOf(source).members());
          case GLOBAL, LISTED -> head.jobs().toList();
        };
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
      if (!ranks.isEmpty()) {
        head.send(new Message.DeliverEvent(job.id(), notify.event(), ranks, notify.kept()));
        if (notify.event().code() == PMIX_DEBUGGER_RELEASE) {
          job.inspector().send(new InspectRequest.Release(), released -> {});
        }
      }
    }
    return Status.SUCCESS;
  }

  private Status kill(RunningJob source, HeadRequest.Kill kill) {
    List<Proc> targets =
        kill.targets().isEmpty() ? List.of(Proc.all(source.launch().name())) : kill.targets();
    for (Proc target : targets) {
      RunningJob job = head.job(target.job()).orElse(null);
      if (job == null || named(job, List.of(target)).isEmpty()) {
        return Status.NOT_FOUND;
      } else if (!head.familyOf(job).equals(head.familyOf(source))) {
        return Status.NO_PERMISSION;
      }
    }
    head.familyOf(source).members().forEach(job -> job.forward(kill.signal(), named(job, targets)));
    return Status.SUCCESS;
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
