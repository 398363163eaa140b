package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.PMIX_EVENT_AFFECTED_PROC;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_NON_DEFAULT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_ALERT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_ALERT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_ID;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * The monitors of one session. Each looks for a sign of life once in a period: a heartbeat, or a
 * change of a file. When more periods in a row have none than it allows, it raises one alert, and
 * no other until there has been a sign again. A resource monitor instead reports a sample in each
 * period. They all end when the client finalizes.
 */
public final class Monitors {
  private static final int MAX_MONITORS = 64;

  /**
   * What a rank asks of a monitor.
   *
   * @param id by which it can be cancelled, or empty
   * @param drops how many periods in a row may pass without a sign of life
   * @param listed those who get the alert, if the range is {@link Range#LISTED}
   * @param appControl whether the program handles the alert, so that the user need not be told
   */
  public record Settings(
      String id, Duration period, long drops, Range range, List<Proc> listed, boolean appControl) {}

  private final Session session;
  private final List<Monitor> running = new ArrayList<>();

  Monitors(Session session) {
    this.session = session;
  }

  public Status watchHeartbeats(Settings settings) {
    return start(new HeartbeatMonitor(settings));
  }

  /** {@code watched} keeps the part of the file's state whose change is a sign of life. */
  public Status watchFile(
      Settings settings, String path, UnaryOperator<Storage.FileState> watched) {
    return start(new FileMonitor(settings, path, watched));
  }

  /**
   * Answers with a first sample. Unless the period is zero, the session's rank then gets an event
   * of this code with each further one.
   */
  public void watchResources(
      String id,
      Duration period,
      int code,
      HeadRequest.Sample request,
      Consumer<HeadRequest.Reply> answer) {
    if (isFull()) {
      answer.accept(HeadRequest.Reply.of(Status.OUT_OF_RESOURCE));
    } else {
      ResourceMonitor monitor = new ResourceMonitor(id, period, code, request);
      running.add(monitor);
      monitor.sample(answer);
    }
  }

  /** Ends the monitors with this id, or with an empty one all. */
  public Status cancel(String id) {
    List<Monitor> named =
        running.stream().filter(each -> id.isEmpty() || each.id.equals(id)).toList();
    named.forEach(monitor -> monitor.timer.cancel());
    running.removeAll(named);
    return named.isEmpty() && !id.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS;
  }

  private Status start(StallMonitor monitor) {
    if (isFull()) {
      return Status.OUT_OF_RESOURCE;
    }
    running.add(monitor);
    monitor.checkLater();
    return Status.SUCCESS;
  }

  private boolean isFull() {
    if (running.size() == MAX_MONITORS) {
      session.notice("has " + MAX_MONITORS + " monitors, which is the limit");
    }
    return running.size() == MAX_MONITORS;
  }

  private abstract static class Monitor {
    final String id;
    Clock.Timer timer = Clock.Timer.NONE;

    Monitor(String id) {
      this.id = id;
    }
  }

  /** It ends at the first sample that fails, of which the Head tells the user. */
  private final class ResourceMonitor extends Monitor {
    private final Duration period;
    private final int code;
    private final HeadRequest.Sample request;

    ResourceMonitor(String id, Duration period, int code, HeadRequest.Sample request) {
      super(id);
      this.period = period;
      this.code = code;
      this.request = request;
    }

    void sample(Consumer<HeadRequest.Reply> then) {
      session.askHead(
          request,
          reply -> {
            if (period.isZero() || !reply.status().isSuccess()) {
              running.remove(this);
            } else if (running.contains(this)) {
              timer = session.job().clock().after(period, () -> sample(this::report));
            }
            then.accept(reply);
          });
    }

    private void report(HeadRequest.Reply reply) {
      if (!running.contains(this)) {
        return;
      }
      List<Info> details = new ArrayList<>();
      reply.values().forEach(each -> details.add(new Info(each.name(), each.value())));
      details.add(new Info(PMIX_EVENT_NON_DEFAULT, Value.of(true)));
      if (!id.isEmpty()) {
        details.add(new Info(PMIX_MONITOR_ID, Value.of(id)));
      }
      session.job().events().deliverTo(session, new Event(code, session.proc(), details));
    }
  }

  private abstract class StallMonitor extends Monitor {
    final Settings settings;
    private long missed;

    StallMonitor(Settings settings) {
      super(settings.id());
      this.settings = settings;
    }

    /** Looks for a sign of life, and calls {@link #checked}. */
    abstract void check();

    abstract void alert();

    final void checkLater() {
      timer = session.job().clock().after(settings.period(), this::check);
    }

    final void checked(boolean alive) {
      if (running.contains(this)) {
        missed = alive ? 0 : missed + 1;
        if (missed == settings.drops() + 1) {
          alert();
        }
        checkLater();
      }
    }

    /** {@code what} continues "rank 0 on host". */
    final void raise(int code, String what, Info... more) {
      Proc rank = session.proc();
      List<Info> details = new ArrayList<>(List.of(more));
      details.add(new Info(PMIX_EVENT_AFFECTED_PROC, rank));
      if (!settings.id().isEmpty()) {
        details.add(new Info(PMIX_MONITOR_ID, Value.of(settings.id())));
      }
      Event event = new Event(code, rank, details);
      Exchange exchange = session.job().exchange();
      var notify = new HeadRequest.Notify(event, settings.range(), settings.listed(), true);
      exchange.router().tellHead(rank, notify);
      if (!settings.appControl()) {
        String time = Times.format(settings.period().multipliedBy(missed));
        session.notice("on " + exchange.host() + " " + what + " for " + time + "; the job goes on");
      }
    }
  }

  private final class HeartbeatMonitor extends StallMonitor {
    private long counted = session.rankState().heartbeats();

    HeartbeatMonitor(Settings settings) {
      super(settings);
    }

    @Override
    void check() {
      long earlier = counted;
      counted = session.rankState().heartbeats();
      checked(counted > earlier);
    }

    @Override
    void alert() {
      raise(PMIX_MONITOR_HEARTBEAT_ALERT, "has sent no heartbeat");
    }
  }

  private final class FileMonitor extends StallMonitor {
    private final String path;
    private final UnaryOperator<Storage.FileState> watched;
    private Optional<Storage.FileState> last = Optional.empty();

    FileMonitor(Settings settings, String path, UnaryOperator<Storage.FileState> watched) {
      super(settings);
      this.path = path;
      this.watched = watched;
    }

    /** As in OpenPMIx, a file that does not exist is waited for, and raises no alert. */
    @Override
    void check() {
      session
          .rankState()
          .services()
          .stat(
              path,
              state -> {
                Optional<Storage.FileState> earlier = last;
                last = state.map(watched);
                checked(last.isEmpty() || !last.equals(earlier));
              });
    }

    @Override
    void alert() {
      Info file = new Info(PMIX_MONITOR_FILE, Value.of(path));
      raise(PMIX_MONITOR_FILE_ALERT, "has not touched " + RawText.quoted(path), file);
    }
  }
}
