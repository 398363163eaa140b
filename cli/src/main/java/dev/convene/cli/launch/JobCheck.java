package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.trace.TracedRun;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Refuses a job whose options are wrong, before its hosts have met at a rendezvous. It parses the
 * job for as many made-up hosts.
 *
 * <p>It reads no file, since a file may be a pipe or exist only in a pod. It gives no warning,
 * since the Head gives them when it parses the job for the real hosts.
 */
public final class JobCheck {
  private JobCheck() {}

  public static void check(CommandLine line, int hostCount) throws JobException {
    String own = line.caller().host();
    List<HostEntry> hosts =
        IntStream.range(0, hostCount)
            .mapToObj(index -> HostEntry.of(index == 0 ? own : own + "-" + index))
            .toList();
    Consumer<String> silent = warning -> {};
    ParsedJob.of(line, hosts, HostLists.HostFiles.SKIP, silent);
    SignalOptions.forwarded(line, silent);
    ParsedJob.refuseTopology(line, silent);
    TracedRun.checkOptions(line.all());
  }
}
