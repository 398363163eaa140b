package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.text.Commands;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Starts a Node with ssh, or with any command that takes a host and then a line for its shell. It
 * adds no option to those that the user gave, which include a hostfile's port.
 */
record Ssh(List<String> agent) implements Starter {
  private static final int SSH_FAILED = 255;

  /** After these errors a retry would not help, and might lock the account. */
  private static final List<String> PERMANENT_ERRORS =
      List.of(
          "permission denied",
          // From pam_slurm_adopt, pam_slurm and pam_access.
          "access denied",
          "account has expired",
          "unable to negotiate",
          "host key verification failed",
          "authentication fail",
          "bad configuration",
          "bad owner",
          "usage:",
          "command-line",
          "can't open user config");

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    HostEntry host = hosts.getFirst();
    List<String> words = new ArrayList<>(agent);
    host.port().ifPresent(port -> words.addAll(List.of("-p", String.valueOf(port))));
    words.add(host.user().map(user -> user + "@").orElse("") + host.name());
    remote.forEach(word -> words.add(Commands.quote(word)));
    return words;
  }

  @Override
  public boolean mayRetry(Exit exit, List<String> stderr) {
    String text = String.join(" ", stderr).toLowerCase(Locale.ROOT);
    return exit.code() == SSH_FAILED && PERMANENT_ERRORS.stream().noneMatch(text::contains);
  }

  /** Many sites allow no ssh between the hosts of a job. */
  @Override
  public Optional<String> advice(StarterContext context, List<String> stderr) {
    for (Scheduler scheduler : Scheduler.values()) {
      if (!context.environment().getOrDefault(scheduler.variable, "").isBlank()) {
        return Optional.of(
            "this is an allocation of "
                + scheduler.title
                + ", where --starter "
                + scheduler.starter
                + " needs no ssh");
      }
    }
    return Optional.empty();
  }

  /** In the order in which their allocations are read. */
  private enum Scheduler {
    SLURM("Slurm", "SLURM_JOB_ID", "slurm"),
    PBS("PBS", "PBS_NODEFILE", "pbs"),
    LSF("LSF", "LSB_MCPU_HOSTS", "lsf"),
    GRID_ENGINE("Grid Engine", "PE_HOSTFILE", "sge");

    final String title;
    final String variable;
    final String starter;

    Scheduler(String title, String variable, String starter) {
      this.title = title;
      this.variable = variable;
      this.starter = starter;
    }
  }
}
