package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERNODE;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERPROC;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_DAEMONS_PER_NODE;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_DAEMONS_PER_PROC;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_INIT;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_ON_EXEC;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;
import static dev.convene.pmix.standard.Standard.PMIX_DISPLAY_MAP;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_SILENT_TERMINATION;
import static dev.convene.pmix.standard.Standard.PMIX_IOF_TAG_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_IOF_TIMESTAMP_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_RECOVERABLE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_NOTIFY_COMPLETION;
import static dev.convene.pmix.standard.Standard.PMIX_TAG_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_TIMESTAMP_OUTPUT;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Directives;
import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.core.message.SpawnOptions.Colocation;
import dev.convene.runtime.core.message.SpawnOptions.EndEvent;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the keys of a spawn that concern its whole job. */
public final class SpawnOptionsReader {
  /** The keys that become the job's features and time limit. */
  public static final Set<String> SUPERVISION_KEYS =
      Set.of(
          PMIX_DEBUG_STOP_ON_EXEC,
          PMIX_DEBUG_STOP_IN_INIT,
          PMIX_DEBUG_STOP_IN_APP,
          PMIX_JOB_RECOVERABLE,
          PMIX_JOB_TIMEOUT,
          PMIX_DISPLAY_MAP);

  private static final int MAX_DAEMONS = 64;
  private static final int MAX_COLOCATED = 0xffff;

  private SpawnOptionsReader() {}

  public static SpawnOptions read(Directives keys) throws JobException {
    EndEvent endEvent =
        keys.find(PMIX_NOTIFY_COMPLETION).isPresent() && !keys.isOn(PMIX_NOTIFY_COMPLETION)
            ? EndEvent.NEVER
            : keys.isOn(PMIX_EVENT_SILENT_TERMINATION) ? EndEvent.AT_FAILURE : EndEvent.ALWAYS;
    return new SpawnOptions(
        features(keys),
        timeout(keys),
        colocation(keys),
        keys.isOn(PMIX_IOF_TAG_OUTPUT) || keys.isOn(PMIX_TAG_OUTPUT),
        keys.isOn(PMIX_IOF_TIMESTAMP_OUTPUT) || keys.isOn(PMIX_TIMESTAMP_OUTPUT),
        endEvent);
  }

  private static Map<Feature, Boolean> features(Directives keys) {
    Map<Feature, Boolean> features = new EnumMap<>(Feature.class);
    if (keys.isOn(PMIX_DEBUG_STOP_ON_EXEC)) {
      features.put(Feature.HOLD_AT_EXEC, true);
    } else if (keys.isOn(PMIX_DEBUG_STOP_IN_INIT) || keys.isOn(PMIX_DEBUG_STOP_IN_APP)) {
      // STOP_IN_APP lets the MPI choose where to stop, and an MPI stops in MPI_Init.
      features.put(Feature.HOLD_IN_INIT, true);
    }
    if (keys.find(PMIX_DISPLAY_MAP).isPresent()) {
      features.put(Feature.REPORT_BINDINGS, keys.isOn(PMIX_DISPLAY_MAP));
    }
    if (keys.isOn(PMIX_JOB_RECOVERABLE)) {
      features.put(Feature.KEEP_GOING, true);
    } else if (keys.find(PMIX_JOB_RECOVERABLE).isPresent()) {
      features.put(Feature.KEEP_GOING, false);
      features.put(Feature.FAULT_TOLERANT, false);
    }
    return features;
  }

  /** A number of seconds, or as under PRRTE a text such as 1:30:00. 0 means no limit. */
  private static Optional<Duration> timeout(Directives keys) throws JobException {
    if (keys.find(PMIX_JOB_TIMEOUT).isEmpty()) {
      return Optional.empty();
    }
    String text =
        keys.text(PMIX_JOB_TIMEOUT)
            .orElse(String.valueOf(keys.number(PMIX_JOB_TIMEOUT).orElse(-1)));
    Duration limit =
        Times.parse(text)
            .orElseThrow(() -> new JobException(PMIX_JOB_TIMEOUT + " must be " + Times.WANTED));
    return limit.isZero() ? Optional.empty() : Optional.of(limit);
  }

  private static Optional<Colocation> colocation(Directives keys) throws JobException {
    boolean daemons = keys.find(PMIX_DEBUG_TARGET).isPresent();
    if (daemons && keys.find(PMIX_COLOCATE_PROCS).isPresent()) {
      throw exclusive(PMIX_DEBUG_TARGET, PMIX_COLOCATE_PROCS);
    }
    String target = daemons ? PMIX_DEBUG_TARGET : PMIX_COLOCATE_PROCS;
    String perProc = daemons ? PMIX_DEBUG_DAEMONS_PER_PROC : PMIX_COLOCATE_NPERPROC;
    String perNode = daemons ? PMIX_DEBUG_DAEMONS_PER_NODE : PMIX_COLOCATE_NPERNODE;
    if (keys.find(target).isEmpty()) {
      refuseWithout(keys, PMIX_COLOCATE_PROCS, PMIX_COLOCATE_NPERPROC, PMIX_COLOCATE_NPERNODE);
      refuseWithout(
          keys, PMIX_DEBUG_TARGET, PMIX_DEBUG_DAEMONS_PER_PROC, PMIX_DEBUG_DAEMONS_PER_NODE);
      return Optional.empty();
    }
    // Older debuggers give their target's name as a text.
    List<Proc> procs =
        keys.text(target).map(job -> List.of(Proc.all(job))).orElse(keys.procs(target));
    if (procs.isEmpty()) {
      throw new JobException(target + " names no process");
    }
    boolean isPerProc = keys.find(perProc).isPresent();
    if (isPerProc && keys.find(perNode).isPresent()) {
      throw exclusive(perProc, perNode);
    }
    String key = isPerProc ? perProc : perNode;
    long count = keys.find(key).isPresent() ? keys.number(key).orElse(0) : 1;
    int most = daemons ? MAX_DAEMONS : MAX_COLOCATED;
    if (count < 1 || count > most) {
      throw new JobException(key + " must be a number from 1 to " + most);
    }
    // A daemon is told of the job that it debugs, and not of single ranks.
    List<Proc> targets = daemons ? List.of(Proc.all(procs.getFirst().job())) : procs;
    return Optional.of(new Colocation(targets, (int) count, isPerProc, daemons));
  }

  private static void refuseWithout(Directives keys, String needed, String... counts)
      throws JobException {
    for (String count : counts) {
      if (keys.find(count).isPresent()) {
        throw new JobException(count + " needs " + needed);
      }
    }
  }

  private static JobException exclusive(String one, String other) {
    return new JobException(one + " and " + other + " cannot both be given");
  }
}
