package dev.convene.runtime.main;

import dev.convene.runtime.core.node.SlurmSignals;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.probe.ProcStat;
import java.util.List;
import java.util.function.Consumer;

/** Picks out the signals that Slurm sends to this process, which are meant for the ranks. */
record SlurmSignalFilter(Consumer<Signal> fromSlurm, boolean inCommand) implements Signals.Filter {
  /** salloc signals its command when the allocation ends. */
  private static final List<String> SENDERS = List.of("slurmstepd", "salloc");

  /** Call it after the process's own handlers are installed. */
  void install() {
    Signals.filter(SlurmSignals.PASSED_ON, this);
  }

  @Override
  public boolean takes(Signal signal, int sender, boolean ofOtherUser) {
    // slurmstepd belongs to root, and a container or /proc's hidepid may hide it.
    boolean slurm =
        ProcStat.of(sender).map(stat -> SENDERS.contains(stat.name())).orElse(ofOtherUser);
    if (slurm) {
      fromSlurm.accept(signal);
    }
    // The command itself must end too, whoever has asked.
    return slurm && !(inCommand && SlurmSignals.ENDING.contains(signal));
  }
}
