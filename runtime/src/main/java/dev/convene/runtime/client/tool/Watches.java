package dev.convene.runtime.client.tool;

import dev.convene.runtime.job.JobSpec;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** The jobs that one tool hears of, each of them once. */
final class Watches {
  private final Venue venue;
  private final Feedback feedback;
  private final List<Watch> all = new CopyOnWriteArrayList<>();

  Watches(Venue venue, Feedback feedback) {
    this.venue = venue;
    this.feedback = feedback;
  }

  /** Starts a job for the tool, which prints the channels that are {@code forwarded}. */
  Watch spawn(JobSpec spec, int forwarded) {
    return keep(Watch.spawn(venue, feedback, spec, forwarded));
  }

  /** The watch on a job, which begins now if there is none. */
  synchronized Watch on(int job, JobSpec spec) {
    return all.stream()
        .filter(watch -> watch.isOn(job))
        .findFirst()
        .orElseGet(() -> keep(Watch.follow(venue, feedback, job, spec)));
  }

  /** Completes when the end of each is on its way to the tool. */
  CompletableFuture<Void> ended() {
    return CompletableFuture.allOf(
        all.stream().map(watch -> watch.ended).toArray(CompletableFuture<?>[]::new));
  }

  void leave() {
    all.forEach(Watch::leave);
  }

  private Watch keep(Watch watch) {
    all.add(watch);
    var _ = watch.ended.thenRun(() -> all.remove(watch));
    return watch;
  }
}
