package dev.convene.cli;

import dev.convene.cli.launch.JobCheck;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.launch.RendezvousOptions;
import dev.convene.cli.launch.StarterOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.DefaultOptions;
import dev.convene.cli.options.Option;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.RendezvousHead;
import dev.convene.runtime.main.RendezvousNode;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * {@code convene --rendezvous}, which runs on every host of a job. Each host checks the job at
 * once, so that none waits for a job that cannot run. The Head builds it when it knows the hosts.
 */
final class RendezvousCommand {
  private RendezvousCommand() {}

  static int run(CommandLine line, DefaultOptions defaults, Consumer<String> warn)
      throws JobException {
    RendezvousOptions options = RendezvousOptions.of(line);
    if (line.programs().getFirst().command().isEmpty() && !line.all().has(Option.APP_FILE)) {
      throw new JobException("no program to run; the command is the same on every host");
    }
    JobCheck.check(line, options.hostCount());
    Access access = StarterOptions.withoutStarter(line);
    RendezvousNode node = new RendezvousNode(options.rendezvous(), access, line.caller(), warn);
    if (node.serveJob(options.hostCount(), options.hostIndex())) {
      return 0;
    }
    RendezvousHead head =
        RendezvousHead.ofJob(
            options.rendezvous(), options.hostCount(), options.hostIndex(), access, warn);
    try {
      ParsedJob job = ParsedJob.of(line, head.gather(), warn);
      return RunCommand.run(line, job, Optional.of(head), defaults, warn);
    } catch (JobException e) {
      head.fail(e.failure());
      throw e;
    }
  }
}
