package dev.convene.cli.watch;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.control.Client;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * A job, and the way to its pool.
 *
 * @param id what users call it: its pool's name and its number, or for a job by itself, Convene's
 *     pid
 */
record Sighting(String id, Client pool, PoolStatus.JobStatus status) {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /**
   * All of this user's jobs whose Head is on this host. {@code warn} hears of pools that do not
   * answer.
   */
  static List<Sighting> all(Consumer<String> warn) {
    return in(Client.all(""), warn);
  }

  private static List<Sighting> in(Map<String, Client> pools, Consumer<String> warn) {
    Map<String, CompletableFuture<PoolStatus>> asked = new LinkedHashMap<>();
    pools.forEach(
        (name, pool) ->
            asked.put(name, pool.status().orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)));
    List<Sighting> jobs = new ArrayList<>();
    pools.forEach(
        (name, pool) -> {
          try {
            for (PoolStatus.JobStatus job : requireNonNull(asked.get(name)).join().jobs()) {
              jobs.add(new Sighting(PoolStatus.jobId(name, job.id()), pool, job));
            }
          } catch (CompletionException e) {
            if (e.getCause() instanceof TimeoutException) {
              warn.accept(
                  name + " does not answer; it may be stopped, or still starting its hosts");
            }
          }
        });
    return jobs;
  }

  /**
   * The job that the operand means: by its id, by its pool's name or its number alone where that is
   * enough, or with none, the only one.
   */
  static Sighting find(List<String> operands, Consumer<String> warn) throws JobException {
    if (operands.size() > 1) {
      throw new JobException(
          "only one job can be named, so " + RawText.quoted(operands.get(1)) + " is too much");
    }
    String word = operands.isEmpty() ? "" : operands.getFirst();
    // Where the word names a pool, no other can hold the answer up.
    String owner = word.split("\\.", 2)[0];
    Client named = owner.isEmpty() ? null : Client.all(owner).get(owner);
    List<Sighting> all = named == null ? all(warn) : in(Map.of(owner, named), warn);
    List<Sighting> meant =
        all.stream().filter(job -> job.id.equals(word) || (job.id + ".1").equals(word)).toList();
    if (meant.isEmpty()) {
      meant =
          all.stream()
              .filter(
                  job ->
                      job.id.endsWith("." + word)
                          || (job.isSubmitted()
                              && (word.isEmpty() || job.id.startsWith(word + "."))))
              .toList();
    }
    List<Sighting> started =
        meant.stream().filter(job -> job.status.state() != PoolStatus.State.WAITING).toList();
    if (meant.size() == 1 || started.size() == 1) {
      return (meant.size() == 1 ? meant : started).getFirst();
    }
    throw new JobException(
        meant.isEmpty()
            ? "you have no job"
                + (word.isEmpty() ? "" : " " + RawText.quoted(word))
                + " that was launched from this host; 'convene ps' lists them"
            : "say which job: "
                + meant.stream().limit(8).map(Sighting::id).collect(joining(", "))
                + (meant.size() > 8 ? ", ..." : ""));
  }

  Survey survey(Errand errand) throws JobException {
    return Engine.await(pool.survey(status.id(), errand));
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

  private boolean isSubmitted() {
    return status.id() == status.family();
  }
}
