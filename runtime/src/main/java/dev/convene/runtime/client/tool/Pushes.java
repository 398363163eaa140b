package dev.convene.runtime.client.tool;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Forwarding;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.Stdin;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The input that one tool has sent, on its way to ranks. It stays in order, and a rank that does
 * not read holds up none of the tool's other requests.
 */
final class Pushes {
  private static final int MAX_WAITING = 16 << 20;

  /** What a piece costs beside its bytes. */
  private static final int OVERHEAD = 1 << 10;

  private final Venue venue;
  private final Watches watches;
  private final AtomicLong waiting = new AtomicLong();
  private CompletableFuture<?> latest = CompletableFuture.completedFuture(Status.SUCCESS);

  Pushes(Venue venue, Watches watches) {
    this.venue = venue;
    this.watches = watches;
  }

  void add(Forwarding.Push push, List<Target> targets, Reply reply) {
    if (waiting.get() > MAX_WAITING) {
      reply.refuse(
          Status.OUT_OF_RESOURCE,
          "input is refused while the ranks have " + (MAX_WAITING >> 20) + " MiB of it to read");
      return;
    }
    int weight = push.bytes().length + OVERHEAD;
    waiting.addAndGet(weight);
    List<Watch> fed =
        targets.stream().map(each -> watches.on(each.job().job(), each.job().spec())).toList();
    latest =
        latest
            .thenCompose(_ -> feed(targets, push.bytes()))
            .thenAccept(
                problems -> {
                  waiting.addAndGet(-weight);
                  if (problems.isEmpty()) {
                    reply.status(Status.SUCCESS);
                  } else {
                    reply.refuse(Status.ERROR, problems.getFirst());
                  }
                  if (push.last()) {
                    fed.forEach(Watch::endInput);
                  }
                });
  }

  /** Completes with what went wrong, if anything did. */
  private CompletableFuture<List<String>> feed(List<Target> targets, byte[] bytes) {
    List<CompletableFuture<Inspection>> feeds = new ArrayList<>();
    for (Target target : bytes.length == 0 ? List.<Target>of() : targets) {
      Stdin stdin = target.job().spec().streams().stdin();
      // A whole job stands for those of its ranks that have input.
      target.ranks().stream()
          .filter(rank -> target.ranks().size() == 1 || stdin.rank() < 0 || stdin.reaches(rank))
          .forEach(
              rank ->
                  feeds.add(
                      venue.survey(target.job().job(), new InspectRequest.Feed(rank, bytes))));
    }
    return CompletableFuture.allOf(feeds.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            _ -> Inspection.of(feeds.stream().map(CompletableFuture::join).toList()).problems())
        .exceptionally(ended -> List.of("the job has ended"));
  }
}
