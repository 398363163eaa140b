package dev.convene.runtime.client.tool;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;

/** The ranks that one name in a tool's request stands for. */
record Target(Message.Launch job, RankSet ranks) {
  /** All are looked up before any is acted on, so that a request with a wrong name does nothing. */
  static List<Target> of(Venue venue, List<Proc> names) throws JobException {
    List<Target> targets = new ArrayList<>();
    for (Proc name : names) {
      Message.Launch job = venue.job(name.job());
      int size = job.placement().size();
      if (name.rank() != Proc.ALL && (name.rank() < 0 || name.rank() >= size)) {
        throw new JobException("there is no " + name);
      }
      targets.add(
          new Target(job, name.rank() == Proc.ALL ? RankSet.upTo(size) : RankSet.of(name.rank())));
    }
    return targets;
  }
}
