package dev.convene.runtime.linux.probe;

import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Frame;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** Fills in what only the machine knows of a host's ranks. */
public final class Probe {
  /** Enough to get a share of the CPUs from ranks that spin. */
  private static final int AT_ONCE = 16;

  private final ThreadFactory threads =
      Thread.ofPlatform().name("convene-probe").daemon().factory();
  private final ObjIntConsumer<Signal> kill;

  /**
   * The stacks that are being taken, by pid, which all who ask share. A process can have only one
   * tracer, and a JVM that got a second SIGQUIT would print its threads.
   */
  private final Map<Integer, CompletableFuture<Survey.Place>> underway = new ConcurrentHashMap<>();

  /** {@code kill} sends a signal to a process. */
  public Probe(ObjIntConsumer<Signal> kill) {
    this.kill = kill;
  }

  /** Returns at once, and calls {@code done} on another thread. */
  public void examine(List<Survey.Rank> ranks, Errand errand, Consumer<Survey> done) {
    threads.newThread(() -> done.accept(survey(ranks, errand))).start();
  }

  private Survey survey(List<Survey.Rank> given, Errand errand) {
    try {
      boolean sampling = errand instanceof Errand.Samples;
      List<Survey.Rank> ranks =
          given.stream().map(rank -> rank.isAlive() ? observed(rank, sampling) : rank).toList();
      return new Survey(
          errand instanceof Errand.Stacks(Duration limit)
              ? withStacks(ranks, System.nanoTime() + limit.toNanos())
              : ranks,
          sampling ? Map.of(ranks.getFirst().host(), Samples.host()) : Map.of(),
          List.of());
    } catch (RuntimeException e) {
      return new Survey(given, Map.of(), List.of("cannot read /proc: " + e));
    }
  }

  private static Survey.Rank observed(Survey.Rank rank, boolean sampling) {
    int pid = ProcFiles.program(rank.pid());
    Optional<Stat> stat = Stat.of(pid);
    return rank.with(
            pid, stat.filter(Stat::isStopped).isPresent() ? Survey.State.STOPPED : rank.state())
        .sampled(
            stat.filter(_ -> sampling).map(now -> Samples.of(rank.host(), rank.rank(), pid, now)));
  }

  private List<Survey.Rank> withStacks(List<Survey.Rank> ranks, long deadline) {
    NativeStacks natives = new NativeStacks(deadline, kill);
    JvmStacks jvms = new JvmStacks(deadline, kill);
    try (ExecutorService pool = Executors.newFixedThreadPool(AT_ONCE, threads)) {
      List<CompletableFuture<Survey.Rank>> placed =
          ranks.stream()
              .map(
                  rank ->
                      rank.isAlive()
                          ? underway
                              .computeIfAbsent(
                                  rank.pid(),
                                  pid ->
                                      CompletableFuture.supplyAsync(
                                          () -> place(pid, natives, jvms), pool))
                              .whenComplete((_, _) -> underway.remove(rank.pid()))
                              .thenApply(rank::at)
                          : CompletableFuture.completedFuture(rank))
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
