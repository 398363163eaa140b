package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Rendezvous;
import dev.convene.runtime.text.Ranges;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The options of a job whose command runs on every host, and of a pool that hosts join. */
public record RendezvousOptions(Rendezvous rendezvous, int hostCount, OptionalInt hostIndex) {
  /** Kubernetes sets it in each pod of an Indexed Job. */
  private static final String COMPLETION_INDEX = "JOB_COMPLETION_INDEX";

  /** These name other hosts, say how to start them, or run no job here. */
  private static final List<Option> CONTRADICTING =
      List.of(
          Option.HOSTS,
          Option.HOST_RANGES,
          Option.HOSTFILE,
          Option.DEFAULT_HOSTFILE,
          Option.STARTER,
          Option.SSH,
          Option.REMOTE_SHELL,
          Option.SSH_ARGUMENTS,
          Option.SRUN_ARGUMENTS,
          Option.REMOTE_CONVENE,
          Option.STAGE_CONVENE,
          Option.POOL,
          Option.DETACH,
          Option.DRY_RUN);

  /** Reads those of a job. */
  public static RendezvousOptions of(CommandLine line) throws JobException {
    Settings all = line.all();
    line.only(
        "a job with --rendezvous, whose hosts are those that run this command",
        RendezvousOptions::allows);
    Rendezvous rendezvous = required(line);
    Setting count =
        all.last(Option.HOST_COUNT)
            .orElseThrow(
                () ->
                    new JobException(
                        "--rendezvous needs --host-count N, the number of hosts that run this command"));
    int hosts = hostCount(count);
    if (hosts > 1 && Hosts.isOwn(rendezvous.host(), "localhost")) {
      throw new JobException(
          "every host would take "
              + rendezvous.host()
              + " for itself; give --rendezvous the name of one of them");
    }
    Optional<Setting> index = all.last(Option.HOST_INDEX);
    String variable = line.caller().environment().get(COMPLETION_INDEX);
    if (index.isEmpty() && variable != null) {
      index =
          Optional.of(new Setting(Option.HOST_INDEX, COMPLETION_INDEX, List.of(variable), false));
    }
    return new RendezvousOptions(
        rendezvous,
        hosts,
        index.isEmpty() ? OptionalInt.empty() : OptionalInt.of(index(index.get(), hosts)));
  }

  /** Whether a job with a rendezvous can have an option. */
  public static boolean allows(Option option) {
    return !CONTRADICTING.contains(option);
  }

  public static int hostCount(Setting count) throws JobException {
    int hosts = Ranges.number(count.text());
    if (hosts < 1 || hosts > Rendezvous.MAX_HOSTS) {
      throw count.needs("a whole number from 1 to " + Rendezvous.MAX_HOSTS);
    }
    return hosts;
  }

  /** That of {@code pool start}, if it has one. */
  public static Optional<Rendezvous> ofPool(CommandLine line, Access access) throws JobException {
    if (line.all().last(Option.RENDEZVOUS, Option.SECRET_FILE).isEmpty()) {
      return Optional.empty();
    } else if (access.engine() == Access.Engine.SLURM) {
      throw new JobException(
          "a host that joins at --rendezvous is not a task of srun; start this pool with --starter ssh");
    }
    return Optional.of(required(line));
  }

  /** Reads {@code --rendezvous} and {@code --secret-file}, and refuses a line that lacks one. */
  public static Rendezvous required(CommandLine line) throws JobException {
    Settings all = line.all();
    Setting endpoint = all.last(Option.RENDEZVOUS).orElse(null);
    if (endpoint == null) {
      String subject =
          all.last(Option.SECRET_FILE, Option.HOST_COUNT, Option.HOST_INDEX)
              .map(Setting::flag)
              .orElse("pool join");
      throw new JobException(subject + " needs --rendezvous HOST:PORT");
    }
    String file =
        all.path(Option.SECRET_FILE)
            .orElseThrow(
                () ->
                    new JobException(
                        "--rendezvous needs --secret-file FILE, with the same secret on every host"));
    return Rendezvous.of(
        endpoint.text(), Rendezvous.secretIn(file, line.caller().files().read(file)));
  }

  private static int index(Setting setting, int hosts) throws JobException {
    int index = Ranges.number(setting.text());
    if (index < 0 || index >= hosts) {
      throw setting.needs("a number from 0 to " + (hosts - 1) + " for --host-count " + hosts);
    }
    return index;
  }
}
