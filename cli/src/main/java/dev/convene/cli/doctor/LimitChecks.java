package dev.convene.cli.doctor;

import static dev.convene.cli.doctor.Finding.Check.LIMITS;

import dev.convene.cli.format.Table;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Limits.Resource;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.text.Sizes;
import java.util.ArrayList;
import java.util.List;

/** Compares a rank's resource limits with what a rank in each of the host's slots needs. */
final class LimitChecks {
  /** A rank of an MPI has a few threads, and a JVM about twenty. */
  private static final int THREADS_PER_RANK = 32;

  /** RDMA locks every buffer that it sends, and Linux's default is 64 KiB or 8 MiB. */
  private static final long MIN_LOCKED_BYTES = 1L << 30;

  private static final long UNLIMITED = -1;

  private LimitChecks() {}

  static List<Finding> run(int slots, Hardware hardware) {
    Limits limits = Invocation.limits();
    long processes = limits.soft().getOrDefault(Resource.PROCESSES, UNLIMITED);
    long locked = limits.soft().getOrDefault(Resource.LOCKED_MEMORY, UNLIMITED);
    long addresses = limits.soft().getOrDefault(Resource.ADDRESS_SPACE, UNLIMITED);
    long ranks = Invocation.maxRanksByOpenFiles();
    List<Finding> findings = new ArrayList<>();
    if (ranks < slots) {
      findings.add(
          LIMITS.problem(
              "the hard limit on open files allows %s, but there are %d slots"
                  .formatted(Table.count(ranks, "rank"), slots),
              "ask for a higher 'ulimit -Hn': nofile in /etc/security/limits.conf"));
    }
    if (processes != UNLIMITED && processes < (long) THREADS_PER_RANK * (slots + 1)) {
      findings.add(
          LIMITS.warning(
              "you may have only %d processes and threads, for %s"
                  .formatted(processes, Table.count(slots, "slot")),
              "raise 'ulimit -u' to " + (long) THREADS_PER_RANK * (slots + 1) + " or more"));
    }
    if (locked != UNLIMITED
        && locked < MIN_LOCKED_BYTES
        && hardware.cards().stream().anyMatch(NetworkCard::rdma)) {
      findings.add(
          LIMITS.warning(
              "a rank may lock only " + Sizes.format(locked) + " of memory, too little for RDMA",
              "run 'ulimit -l unlimited'; the hard limit is memlock in /etc/security/limits.conf"));
    }
    if (addresses != UNLIMITED) {
      findings.add(
          LIMITS.warning(
              "virtual memory is limited to %s, and GPU runtimes and JVMs reserve more than they use"
                  .formatted(Sizes.format(addresses)),
              "run 'ulimit -v unlimited'"));
    }
    return findings.isEmpty()
        ? List.of(LIMITS.ok("open files, processes and memory suffice for a rank in each slot"))
        : findings;
  }
}
