package dev.convene.cli.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.control.InspectablePool;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;

/**
 * The result of a search for this user's jobs, on this host or in a Slurm job.
 *
 * @param unresponsive the pools that did not answer, and so may have more jobs
 */
record JobSearch(List<FoundJob> jobs, List<String> unresponsive) {
  private static final int TIMEOUT_SECONDS = 5;
  private static final int MAX_NAMED = 8;

  static JobSearch everywhere() {
    return in(RunningPools.all(""));
  }

  /** The job of this host that the operand names. With no operand, the only job. */
  static FoundJob find(List<String> operands) throws JobException {
    if (operands.size() > 1) {
      throw new JobException(
          "only one job can be named, so " + RawText.quoted(operands.get(1)) + " is too much");
    } else if (operands.isEmpty()) {
      return everywhere().only(absent(""));
    }
    String word = operands.getFirst();
    if (word.matches("[\\d_+]+/.*")) {
      throw new JobException(
          RawText.quoted(word) + " is in a Slurm job, which only ps, top and why can reach");
    }
    return named(word, RunningPools.all(owner(word)), absent(word));
  }

  /** The job that a word names, by its id or by its pool's name. */
  static FoundJob named(String word, Map<String, ? extends InspectablePool> pools, String absent)
      throws JobException {
    String owner = owner(word);
    InspectablePool pool = pools.get(owner);
    JobSearch search = in(pool == null ? Map.of() : Map.of(owner, pool));
    List<FoundJob> named =
        search.jobs.stream()
            .filter(job -> job.id().equals(word) || (job.id() + ".1").equals(word))
            .toList();
    return (named.isEmpty() && word.equals(owner)
            ? search
            : new JobSearch(named, search.unresponsive))
        .only(absent);
  }

  /** The error for a word that names no job of this host, or for no word and no job. */
  static String absent(String word) {
    return "you have no job"
        + (word.isEmpty() ? "" : " " + RawText.quoted(word))
        + " that was launched from this host; 'convene ps' lists them";
  }

  private static String owner(String word) {
    return word.split("\\.", 2)[0];
  }

  /** The pool of the batch whose pid is the only operand. */
  static Optional<RemotePool> batch(List<String> operands) {
    return operands.size() != 1
        ? Optional.empty()
        : Optional.ofNullable(RunningPools.all(operands.getFirst()).get(operands.getFirst()))
            .filter(pool -> pool.kind() == PoolKind.BATCH);
  }

  List<String> warnings() {
    return unresponsive.stream()
        .map(name -> name + " does not answer; it may be stopped, or still starting its hosts")
        .toList();
  }

  static JobSearch in(Map<String, ? extends InspectablePool> pools) {
    // Ask all pools before waiting for any, so that their timeouts overlap.
    Map<String, CompletableFuture<PoolSnapshot>> asked = new HashMap<>();
    pools.forEach(
        (name, pool) -> asked.put(name, pool.snapshot().orTimeout(TIMEOUT_SECONDS, SECONDS)));
    JobSearch search = new JobSearch(new ArrayList<>(), new ArrayList<>());
    for (Map.Entry<String, ? extends InspectablePool> pool : pools.entrySet()) {
      try {
        PoolSnapshot snapshot = requireNonNull(asked.get(pool.getKey())).join();
        for (PoolStatus.JobStatus job : snapshot.jobs()) {
          String id = pool.getValue().kind().jobId(pool.getKey(), job.id());
          Optional<String> name = Optional.ofNullable(snapshot.names().get(job.family()));
          search.jobs.add(new FoundJob(id, name, pool.getValue(), job));
        }
      } catch (CompletionException e) {
        if (e.getCause() instanceof TimeoutException) {
          search.unresponsive.add(pool.getKey());
        }
      }
    }
    return search;
  }

  /** The one job that is meant. A waiting or spawned job counts only if there is no other. */
  FoundJob only(String absent) throws JobException {
    List<FoundJob> likely =
        jobs.stream().filter(job -> job.isSubmitted() && !job.isWaiting()).toList();
    List<FoundJob> meant = likely.size() == 1 ? likely : jobs;
    if (meant.isEmpty()) {
      throw new JobException(unresponsive.isEmpty() ? absent : String.join("\n", warnings()));
    } else if (meant.size() == 1 && unresponsive.isEmpty()) {
      return meant.getFirst();
    }
    // Do not guess: the user may mean a job that cannot answer, as after Ctrl-Z.
    List<String> names = new ArrayList<>();
    unresponsive.forEach(name -> names.add(name + " (no answer)"));
    meant.forEach(job -> names.add(job.id()));
    String first = String.join(", ", names.subList(0, Math.min(MAX_NAMED, names.size())));
    throw new JobException("say which job: " + first + (names.size() > MAX_NAMED ? ", ..." : ""));
  }
}
