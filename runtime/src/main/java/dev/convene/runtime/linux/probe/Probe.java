package dev.convene.runtime.linux.probe;

import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Frame;
import dev.convene.runtime.inspect.Survey;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Fills in what only the machine knows of a host's ranks. */
public final class Probe {
  /** Enough to get a share of the CPUs from ranks that spin. */
  private static final int AT_ONCE = 16;

  private final IntConsumer quit;

  /** {@code quit} sends SIGQUIT to a process. */
  public Probe(IntConsumer quit) {
    this.quit = quit;
  }

  /** Returns at once, and calls {@code done} on another thread. */
  public void examine(List<Survey.Rank> ranks, Errand errand, Consumer<Survey> done) {
    Thread.ofPlatform()
        .name("convene-probe")
        .daemon()
        .start(() -> done.accept(survey(ranks, errand)));
  }

  private Survey survey(List<Survey.Rank> given, Errand errand) {
    try {
      List<Survey.Rank> ranks =
          given.stream()
              .map(
                  rank ->
                      rank.isAlive()
                          ? rank.with(
                              ProcFiles.program(rank.pid()), Optional.empty(), Optional.empty())
                          : rank)
              .toList();
      if (errand instanceof Errand.Samples) {
        return new Survey(
            ranks.stream().map(Probe::sampled).toList(),
            Map.of(ranks.getFirst().host(), ProcFiles.host()),
            List.of());
      }
      return new Survey(
          errand instanceof Errand.Stacks(Duration limit)
              ? withStacks(ranks, System.nanoTime() + limit.toNanos())
              : ranks,
          Map.of(),
          List.of());
    } catch (RuntimeException e) {
      return new Survey(given, Map.of(), List.of("cannot read /proc: " + e));
    }
  }

  private static Survey.Rank sampled(Survey.Rank rank) {
    return rank.isAlive()
        ? rank.with(
            rank.pid(), ProcFiles.sample(rank.host(), rank.rank(), rank.pid()), Optional.empty())
        : rank;
  }

  private List<Survey.Rank> withStacks(List<Survey.Rank> ranks, long deadline) {
    NativeStacks natives = new NativeStacks(deadline);
    JvmStacks jvms = new JvmStacks(deadline, quit);
    try (ExecutorService threads =
        Executors.newFixedThreadPool(
            AT_ONCE, Thread.ofPlatform().name("convene-probe").daemon().factory())) {
      List<CompletableFuture<Survey.Rank>> placed =
          ranks.stream()
              .map(
                  rank ->
                      CompletableFuture.supplyAsync(
                          () ->
                              rank.isAlive()
                                  ? rank.with(
                                      rank.pid(),
                                      Optional.empty(),
                                      Optional.of(place(rank.pid(), natives, jvms)))
                                  : rank,
                          threads))
              .toList();
      return placed.stream().map(CompletableFuture::join).toList();
    }
  }

  private static Survey.Place place(int pid, NativeStacks natives, JvmStacks jvms) {
    try {
      return Frame.fold(ProcFiles.hasMapped(pid, "/libjvm.so") ? jvms.of(pid) : natives.of(pid));
    } catch (IOException e) {
      return new Survey.Place(ProcFiles.state(pid), List.of(), String.valueOf(e.getMessage()));
    }
  }
}
