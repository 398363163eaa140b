package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.PMIX_EVENT_CUSTOM_RANGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_APP_CONTROL;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_CANCEL;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_ACCESS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_CHECK_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_DROPS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_MODIFY;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_DROPS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_ID;
import static dev.convene.pmix.standard.Standard.PMIX_RANGE;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.exchange.Monitors;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.platform.Storage;
import java.time.Duration;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads a {@code PMIx_Process_monitor}, and starts or cancels the session's monitors. */
final class PmixMonitors {
  private PmixMonitors() {}

  /** As in OpenPMIx, an alert has the code of its kind, whichever the request names. */
  static Status serve(Session session, PmixRequest.Monitor request) {
    Directives directives = request.directives();
    String text = request.action().value() instanceof Value.Text value ? value.asString() : "";
    return switch (request.action().key()) {
      case PMIX_MONITOR_HEARTBEAT ->
          settings(session, directives, PMIX_MONITOR_HEARTBEAT_TIME, PMIX_MONITOR_HEARTBEAT_DROPS)
              .map(session.monitors()::watchHeartbeats)
              .orElse(Status.BAD_PARAMETER);
      case PMIX_MONITOR_FILE -> watchFile(session, text, directives);
      case PMIX_MONITOR_CANCEL -> session.monitors().cancel(text);
      default -> {
        session.notice(
            "cannot monitor "
                + RawText.quoted(request.action().key())
                + ": only heartbeats, files and resources are monitored");
        yield Status.NOT_SUPPORTED;
      }
    };
  }

  private static Status watchFile(Session session, String path, Directives directives) {
    boolean size = directives.isOn(PMIX_MONITOR_FILE_SIZE);
    boolean access = directives.isOn(PMIX_MONITOR_FILE_ACCESS);
    boolean modify = directives.isOn(PMIX_MONITOR_FILE_MODIFY);
    if (path.isEmpty() || !(size || access || modify)) {
      session.notice(
          "cannot monitor a file without its path, and one of PMIX_MONITOR_FILE_SIZE, _ACCESS and _MODIFY");
      return Status.BAD_PARAMETER;
    }
    UnaryOperator<Storage.FileState> watched =
        state ->
            new Storage.FileState(
                size ? state.size() : 0,
                access ? state.accessed() : 0,
                modify ? state.modified() : 0);
    return settings(session, directives, PMIX_MONITOR_FILE_CHECK_TIME, PMIX_MONITOR_FILE_DROPS)
        .map(settings -> session.monitors().watchFile(settings, path, watched))
        .orElse(Status.BAD_PARAMETER);
  }

  private static Optional<Monitors.Settings> settings(
      Session session, Directives directives, String periodKey, String dropsKey) {
    long seconds = directives.number(periodKey).orElse(0);
    if (seconds <= 0) {
      session.notice("cannot start a monitor without a period of at least 1 s in " + periodKey);
      return Optional.empty();
    }
    return Optional.of(
        new Monitors.Settings(
            directives.text(PMIX_MONITOR_ID).orElse(""),
            Duration.ofSeconds(Math.min(seconds, Integer.MAX_VALUE)),
            Math.max(0, directives.number(dropsKey).orElse(0)),
            Range.of(directives.number(PMIX_RANGE).orElse(Range.JOB.code())),
            directives.procs(PMIX_EVENT_CUSTOM_RANGE),
            directives.isSet(PMIX_MONITOR_APP_CONTROL)));
  }
}
