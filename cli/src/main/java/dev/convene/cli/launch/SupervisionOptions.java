package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.options.Subcommand;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.job.options.WatchdogLimits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The options for a job that hangs or fails: the watchdog, restarts and spare hosts. */
final class SupervisionOptions {
  private SupervisionOptions() {}

  /** The job with these options. {@code hosts} are all that the command line gives it. */
  static JobSpec apply(CommandLine line, JobSpec spec, List<HostEntry> hosts) throws JobException {
    Settings all = line.all();
    JobSpec watched = withWatchdog(all, spec);
    Setting restarts = all.last(Option.MAX_RESTARTS).orElse(null);
    int max = restarts == null ? 0 : restarts.number(0);
    Setting spares = all.last(Option.SPARE_HOSTS).orElse(null);
    List<String> spareNames = spares == null ? List.of() : spares(line, spares, spec, hosts);
    if (max == 0 && !spareNames.isEmpty()) {
      throw new JobException(
          "--spare-hosts needs --max-restarts N, since only a restart uses them");
    } else if (max > 0 && all.has(Option.TRACE)) {
      throw new JobException("--trace records one run of a job, so it cannot have --max-restarts");
    }
    return restarts == null
        ? watched
        : Supervision.with(without(watched, spareNames), Restarts.upTo(max, spareNames));
  }

  private static JobSpec withWatchdog(Settings all, JobSpec spec) throws JobException {
    Optional<Duration> warn = limit(all, Option.WATCHDOG_WARN);
    Optional<Duration> end = limit(all, Option.WATCHDOG);
    if (warn.isPresent() && end.isPresent() && warn.get().compareTo(end.get()) >= 0) {
      throw all.last(Option.WATCHDOG_WARN).orElseThrow().needs("a shorter time than --watchdog");
    }
    WatchdogLimits limits = new WatchdogLimits(warn, end);
    return limits.isOn() ? Supervision.with(spec, limits) : spec;
  }

  /** As with {@code --timeout}, 0 means no limit. */
  private static Optional<Duration> limit(Settings all, Option option) throws JobException {
    return Optional.of(all.time(option, Duration.ZERO)).filter(Duration::isPositive);
  }

  /** The last hosts of the list are the spares. */
  private static List<String> spares(
      CommandLine line, Setting setting, JobSpec spec, List<HostEntry> hosts) throws JobException {
    int count = setting.number(0);
    if (count == 0) {
      return List.of();
    } else if (line.all().has(Option.POOL) || line.subcommand() != Subcommand.RUN) {
      throw new JobException(
          "--spare-hosts is not for a pool or a batch, where a job restarts on any host that is left");
    } else if (!spec.layout().seats().isEmpty()) {
      throw new JobException(
          "--spare-hosts cannot go with a rankfile, which fixes each rank's host");
    } else if (count >= hosts.size()) {
      throw new JobException(
          "--spare-hosts %d keeps the job's last hosts free, so it needs at least %d, but the job has %d"
              .formatted(count, count + 1, Math.max(1, hosts.size())));
    }
    return hosts.subList(hosts.size() - count, hosts.size()).stream().map(HostEntry::name).toList();
  }

  private static JobSpec without(JobSpec spec, List<String> spares) throws JobException {
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      List<HostEntry> rest =
          app.hosts().stream().filter(entry -> !spares.contains(entry.name())).toList();
      if (rest.isEmpty() && !spares.isEmpty()) {
        throw new JobException(
            "with %s as spare, program %d needs a list of other hosts"
                .formatted(String.join(", ", spares), apps.size() + 1));
      }
      apps.add(app.hosts(rest));
    }
    return spec.apps(apps);
  }
}
