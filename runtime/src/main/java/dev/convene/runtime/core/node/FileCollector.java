package dev.convene.runtime.core.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Copies the other hosts' {@link HostFiles} to the root. It asks a few hosts at a time for one
 * chunk each, which bounds the memory used in the tree. It measures each host's clock offset first,
 * while the links are idle.
 */
final class FileCollector {
  private static final int AT_ONCE = 8;
  private static final int CLOCK_READINGS = 16;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final int job;
  private final String home;
  private final Platform platform;
  private final FileCalls fileCalls;
  private final Consumer<Message.FetchFile> ask;
  private final JobReports reports;
  private final Runnable done;
  private final Deque<Transfer> queue = new ArrayDeque<>();
  private final Map<Integer, Transfer> underWay = new HashMap<>();

  private static final class Transfer {
    final Placement.Stop host;
    Clock.Timer timeout = Clock.Timer.NONE;
    int readings;
    long asked;
    long shortestTrip = Long.MAX_VALUE;
    long clockOffset;
    int file = Message.FetchFile.CLOCK;
    long offset;

    Transfer(Placement.Stop host) {
      this.host = host;
    }
  }

  FileCollector(
      Message.Launch launch,
      Platform platform,
      FileCalls fileCalls,
      Consumer<Message.FetchFile> ask,
      JobReports reports,
      Runnable done) {
    job = launch.job();
    home = launch.spec().harvest().orElseThrow().home();
    this.platform = platform;
    this.fileCalls = fileCalls;
    this.ask = ask;
    this.reports = reports;
    this.done = done;
    launch.placement().hosts().stream()
        .filter(host -> host.node() != Tree.ROOT)
        .forEach(host -> queue.add(new Transfer(host)));
    platform.clock().soon(this::proceed);
  }

  boolean isDone() {
    return queue.isEmpty() && underWay.isEmpty();
  }

  void receive(Message.FileChunk chunk) {
    Transfer transfer = underWay.get(chunk.node());
    if (transfer == null) {
      return;
    }
    transfer.timeout.cancel();
    if (chunk.isOfLostHost()) {
      giveUp(transfer, "it was lost");
    } else if (transfer.file == Message.FetchFile.CLOCK) {
      readClock(transfer, chunk.micros());
    } else if (chunk.name().isEmpty()) {
      end(transfer);
    } else {
      store(transfer, chunk);
    }
  }

  /** Stops copying. Files that have not arrived are lost. */
  void abandon() {
    queue.clear();
    List.copyOf(underWay.values()).forEach(this::end);
  }

  /**
   * The host read its clock about midway through the round trip, so the shortest trip gives the
   * best estimate.
   */
  private void readClock(Transfer transfer, long theirs) {
    long trip = platform.clock().micros() - transfer.asked;
    if (trip < transfer.shortestTrip) {
      transfer.shortestTrip = trip;
      transfer.clockOffset = transfer.asked + trip / 2 - theirs;
    }
    if (++transfer.readings < CLOCK_READINGS) {
      next(transfer);
      return;
    }
    byte[] offset = (transfer.clockOffset * 1000 + "\n").getBytes(UTF_8);
    write(
        transfer,
        transfer.host.name() + ".clock",
        offset,
        () -> {
          transfer.file = 0;
          queue.add(transfer);
          end(transfer);
        });
  }

  private void store(Transfer transfer, Message.FileChunk chunk) {
    write(
        transfer,
        chunk.name(),
        chunk.bytes(),
        () -> {
          boolean whole = chunk.bytes().length < HostFiles.CHUNK;
          transfer.offset = whole ? 0 : transfer.offset + HostFiles.CHUNK;
          transfer.file += whole ? 1 : 0;
          next(transfer);
        });
  }

  /** {@code then} does not run if the write fails, or the transfer is abandoned meanwhile. */
  private void write(Transfer transfer, String name, byte[] bytes, Runnable then) {
    String path = home + "/" + name.replace('/', '_');
    boolean append = transfer.offset > 0;
    fileCalls.run(
        "to write it",
        () -> {
          platform.storage().write(path, append, bytes);
          return true;
        },
        _ -> ifUnderWay(transfer, then),
        cause -> ifUnderWay(transfer, () -> giveUp(transfer, cause.failure().message())));
  }

  private void ifUnderWay(Transfer transfer, Runnable work) {
    if (underWay.containsKey(transfer.host.node())) {
      work.run();
    }
  }

  private void next(Transfer transfer) {
    transfer.timeout = platform.clock().after(TIMEOUT, () -> giveUp(transfer, "it did not answer"));
    transfer.asked = platform.clock().micros();
    ask.accept(new Message.FetchFile(job, transfer.host.node(), transfer.file, transfer.offset));
  }

  private void giveUp(Transfer transfer, String reason) {
    reports.notice(
        NoticeLevel.NORMAL, "not all files came from " + transfer.host.name() + ": " + reason);
    end(transfer);
  }

  private void end(Transfer transfer) {
    transfer.timeout.cancel();
    underWay.remove(transfer.host.node());
    proceed();
  }

  private void proceed() {
    while (underWay.size() < AT_ONCE && !queue.isEmpty()) {
      Transfer transfer = queue.remove();
      underWay.put(transfer.host.node(), transfer);
      next(transfer);
    }
    if (isDone()) {
      done.run();
    }
  }
}
