package dev.convene.cli.jobs;

import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.control.InspectablePool;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.text.Ranges;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A job that a search has found, with the connection to its pool.
 *
 * @param id the name that users know: POOL.NUMBER, or Convene's pid for a job outside a pool.
 *     Before it may stand a Slurm job's id and a slash
 * @param name its {@code --name}, or that of the job that spawned it
 */
record FoundJob(
    String id, Optional<String> name, InspectablePool pool, PoolStatus.JobStatus status) {

  /** For more than inspections. Only a job from {@link JobSearch#find} is sure to have one. */
  RemotePool controllablePool() {
    return (RemotePool) pool;
  }

  /** Returns this job, or fails if it still waits for slots. */
  FoundJob launched() throws JobException {
    if (isWaiting()) {
      throw new JobException(
          id + " has no ranks yet: it waits for slots, which 'convene pool status' shows");
    }
    return this;
  }

  /** Sends the request and waits for the answer. Fails if the job has ended. */
  Inspection inspect(InspectRequest inspectRequest) throws JobException {
    Inspection inspection = PoolBackend.await(send(inspectRequest));
    if (inspection.ranks().isEmpty()) {
      throw new JobException("the ranks of " + id + " have all ended");
    }
    return inspection;
  }

  CompletableFuture<Inspection> send(InspectRequest inspectRequest) {
    return pool.inspect(status.id(), inspectRequest);
  }

  /** The ranks that {@code --rank} names, or all. */
  RankSet ranks(Settings options) throws JobException {
    Setting setting = options.last(Option.SOME_RANKS).orElse(null);
    if (setting == null) {
      return RankSet.upTo(status.ranks());
    }
    List<Integer> listed =
        Ranges.parse(setting.text())
            .filter(ranks -> Collections.max(ranks) < status.ranks())
            .orElseThrow(
                () -> setting.needs("ranks from 0 to " + (status.ranks() - 1) + ", such as 0,2-3"));
    return RankSet.of(listed.stream().mapToInt(rank -> rank));
  }

  String state() {
    return status.state().name().toLowerCase(Locale.ROOT);
  }

  boolean isWaiting() {
    return status.state() == PoolStatus.State.WAITING;
  }

  boolean isSubmitted() {
    return status.id() == status.family();
  }
}
