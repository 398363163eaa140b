package dev.convene.cli.kubernetes;

import dev.convene.cli.format.Json;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Rendezvous;
import java.security.SecureRandom;
import java.util.HexFormat;

/** {@code convene kubernetes}: prints the manifests for a job. It contacts no cluster. */
public final class KubernetesCommand {
  private KubernetesCommand() {}

  public static int run(CommandLine line) throws JobException {
    Json.printIndented(manifests(line));
    return 0;
  }

  /** Checks the command line, and gives the manifests with a new secret. */
  public static Json.Fields manifests(CommandLine line) throws JobException {
    PodOptions pods = PodOptions.of(line);
    PodJob job = PodJob.of(line.operands(), pods);
    byte[] secret = new byte[Rendezvous.MIN_SECRET];
    new SecureRandom().nextBytes(secret);
    return json -> new Manifests(json, pods, job).write(HexFormat.of().formatHex(secret));
  }
}
