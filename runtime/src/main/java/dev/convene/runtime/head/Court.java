package dev.convene.runtime.head;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Plea;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Hears the petitions of ranks. A job may signal and alarm only its own family, unless it speaks to
 * the whole pool.
 */
final class Court {
  private final Head head;
  private final Names names;

  Court(Head head) {
    this.head = head;
    names = new Names(head.clock(), head.isShared());
  }

  void hear(Message.Petition petition) {
    JobRun run = head.job(petition.asker().job()).orElse(null);
    if (run == null) {
      return;
    }
    Consumer<Plea.Reply> answer =
        reply -> head.send(new Message.Answer(petition.node(), petition.ticket(), reply));
    Family family = head.familyOf(run);
    Names.Asker asker = new Names.Asker(petition.asker(), petition.node(), family);
    switch (petition.plea()) {
      case Plea.Meet meet -> {
        meet.jobs().forEach(name -> introduce(name, petition.node()));
        answer.accept(Plea.Reply.of(Status.SUCCESS));
      }
      case Plea.Spawn spawn -> spawn(run, petition, spawn, answer);
      case Plea.Publish publish -> answer.accept(Plea.Reply.of(names.publish(asker, publish)));
      case Plea.Lookup lookup -> names.lookup(asker, lookup, answer);
      case Plea.Unpublish unpublish ->
          answer.accept(Plea.Reply.of(names.unpublish(asker, unpublish.names())));
      case Plea.Notify notify -> answer.accept(Plea.Reply.of(notify(run, petition.node(), notify)));
      case Plea.Kill kill -> answer.accept(Plea.Reply.of(kill(run, kill)));
      case Plea.Query query when ProcessTable.isAskedBy(query) ->
          list(query.questions().getFirst(), petition, answer);
      case Plea.Query query ->
          answer.accept(new Queries(head.jobs().toList(), family, petition.asker()).answer(query));
    }
  }

  void exited(JobRun run, RankSet ranks) {
    names.exited(run.launch().name(), ranks);
  }

  void vacated(JobRun run) {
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
                    new Message.Tell(
                        job.id(),
                        new Event(Event.JOB_END, ended, List.of(new Info("pmix.evproc", ended))),
                        RankSet.upTo(job.launch().placement().size()),
                        true)));
  }

  void ended(Family family) {
    names.ended(family);
  }

  /**
   * A job that is only waiting for its reader has closed on the Nodes, and would never close again.
   */
  private void introduce(String job, int node) {
    head.job(job)
        .filter(JobRun::isRunning)
        .ifPresent(run -> head.send(new Message.Introduce(node, run.launch())));
  }

  /** It never waits for slots, since its parent may hold them all. */
  private void spawn(
      JobRun parent, Message.Petition petition, Plea.Spawn spawn, Consumer<Plea.Reply> answer) {
    Family family = head.familyOf(parent);
    try {
      if (family.isEnding()) {
        throw new JobException("the job is ending");
      }
      JobSpec spec =
          Spawning.spec(parent.launch(), petition.asker().rank(), spawn, head.ledger().sites());
      Message.Launch child =
          head.order(spec, head.ledger().anywhere(spec))
              .spawnedBy(
                  new Message.Parent(petition.asker(), spawn.board()), parent.launch().blobs());
      family.spawn(child, answer);
      introduce(child.name(), petition.node());
    } catch (JobException e) {
      family.refuseSpawn(petition.asker(), e.failure(), answer);
    }
  }

  private void list(
      Plea.Question question, Message.Petition petition, Consumer<Plea.Reply> answer) {
    JobRun job = head.job(question.qualifiers().getOrDefault("pmix.nspace", "")).orElse(null);
    if (job == null) {
      answer.accept(Plea.Reply.of(Status.NOT_FOUND));
      return;
    }
    job.onlookers()
        .send(
            new Errand.States(),
            survey -> {
              Value table = ProcessTable.of(question.key(), petition.node(), job.launch(), survey);
              answer.accept(
                  new Plea.Reply(
                      Status.SUCCESS,
                      List.of(new Published(petition.asker(), question.key(), table))));
            });
  }

  private Status notify(JobRun source, int node, Plea.Notify notify) {
    List<JobRun> jobs =
        switch (notify.range()) {
          case PROCESS, LAUNCHER -> List.of();
          case JOB -> List.of(source);
          case HOST, SESSION -> List.copyOf(head.familyOf(source).members());
          case GLOBAL, LISTED -> head.jobs().toList();
        };
    for (JobRun job : jobs) {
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
        head.send(new Message.Tell(job.id(), notify.event(), ranks, notify.kept()));
        if (notify.event().code() == Event.RELEASE) {
          job.onlookers().send(new Errand.Release(), released -> {});
        }
      }
    }
    return Status.SUCCESS;
  }

  private Status kill(JobRun source, Plea.Kill kill) {
    List<Proc> targets =
        kill.targets().isEmpty() ? List.of(Proc.all(source.launch().name())) : kill.targets();
    for (Proc target : targets) {
      JobRun job = head.job(target.job()).orElse(null);
      if (job == null || named(job, List.of(target)).isEmpty()) {
        return Status.NOT_FOUND;
      } else if (!head.familyOf(job).equals(head.familyOf(source))) {
        return Status.NO_PERMISSION;
      }
    }
    head.familyOf(source).members().forEach(job -> job.forward(kill.signal(), named(job, targets)));
    return Status.SUCCESS;
  }

  private static RankSet named(JobRun job, List<Proc> procs) {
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
