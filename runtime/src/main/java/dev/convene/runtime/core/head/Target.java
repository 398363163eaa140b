package dev.convene.runtime.core.head;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;

/** The ranks that one process name in a PMIx request stands for. */
public record Target(Message.Launch job, RankSet ranks) {
  /** Fails if the job is not running, or has no such rank. */
  public static Target of(Head head, Proc name) throws JobException {
    if (name.job().isEmpty()) {
      throw new JobException("a request names no job");
    }
    Message.Launch job =
        head.job(name.job())
            .orElseThrow(() -> new JobException("there is no job " + RawText.quoted(name.job())))
            .launch();
    int size = job.placement().size();
    if (name.rank() != Proc.ALL && (name.rank() < 0 || name.rank() >= size)) {
      throw new JobException("there is no " + name);
    }
    return new Target(job, name.rank() == Proc.ALL ? RankSet.upTo(size) : RankSet.of(name.rank()));
  }

  /** Looks up all the names first, so that a request with one wrong name does nothing. */
  public static List<Target> of(Head head, List<Proc> names) throws JobException {
    List<Target> targets = new ArrayList<>();
    for (Proc name : names) {
      targets.add(of(head, name));
    }
    return targets;
  }
}
