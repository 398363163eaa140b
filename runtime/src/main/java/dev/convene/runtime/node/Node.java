package dev.convene.runtime.node;

import dev.convene.runtime.exchange.Exchange;
import dev.convene.runtime.face.Reception;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Platform;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One host of a pool. */
public final class Node {
  private final Platform platform;
  private final Consumer<Message.Up> head;
  private final Exchange exchange;
  private final int port;
  private final Map<Integer, LocalJob> jobs = new LinkedHashMap<>();

  public Node(Platform platform, Consumer<Message.Up> head) {
    this.platform = platform;
    this.head = head;
    exchange = new Exchange(platform.clock(), platform.random());
    port = platform.sockets().listen(new Reception(exchange, this::tellAll)::accept, this::tellAll);
  }

  public void receive(Message.Down message) {
    LocalJob job = jobs.get(message.job());
    switch (message) {
      case Message.Launch launch -> launch(launch);
      case Message.Forward forward when job != null -> job.signal(forward.signal());
      case Message.Stop stop when job != null -> job.stop(stop.signal());
      case Message.Credit credit when job != null -> job.credit(credit.stream(), credit.bytes());
      // These crossed the job's end on their way here.
      case Message.Forward _, Message.Stop _, Message.Credit _ -> {}
    }
  }

  private void launch(Message.Launch launch) {
    int id = launch.job();
    Reports reports = new Reports(id, platform.clock(), head);
    try {
      Launching launching = new Launching(launch, platform, port, reports);
      jobs.put(
          id, new LocalJob(launching, platform.clock(), exchange, reports, () -> jobs.remove(id)));
    } catch (JobException e) {
      reports.failed(e.failure());
      reports.finished(List.of());
    }
  }

  /** A connection's trouble cannot always be laid at one job's door. */
  private void tellAll(String text) {
    jobs.values().forEach(job -> job.notice(text));
  }
}
