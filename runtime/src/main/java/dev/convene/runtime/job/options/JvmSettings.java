package dev.convene.runtime.job.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * How a job's JVM programs are run. A job that it spawns has the same, but waits for no debugger.
 *
 * @param java the absolute path of a JDK or of its {@code java}; empty for Convene's own
 * @param options for the {@code java} command
 * @param debugPorts the port of each rank that waits for a debugger; 0 for any that is free
 */
public record JvmSettings(
    Optional<String> java, List<String> options, Map<Integer, Integer> debugPorts) {
  public static final JvmSettings NONE = new JvmSettings(Optional.empty(), List.of(), Map.of());

  /** Tells the libraries of all ranks that one of them may stand at a breakpoint. */
  public static final String DEBUGGED_VARIABLE = "CONVENE_DEBUGGED";

  public static JvmSettings of(JobSpec spec) {
    return JobOptions.of(spec).jvm();
  }

  /**
   * Whether Convene runs this program on a JVM. {@code NAME.class} is a class on the class path.
   */
  public static boolean isJvmProgram(String program) {
    return program.endsWith(".java") || program.endsWith(".jar") || program.endsWith(".class");
  }

  public static boolean hasJvmProgram(JobSpec spec) {
    for (App app : spec.apps()) {
      if (isJvmProgram(app.command().getFirst())) {
        return true;
      }
    }
    return false;
  }

  /** The command of a program that has a class path. Its first word is a class or a source file. */
  public static List<String> onClassPath(List<String> command) {
    List<String> words = new ArrayList<>(command);
    words.set(0, words.getFirst() + (isJvmProgram(words.getFirst()) ? "" : ".class"));
    return words;
  }

  /** Any other word would be taken for the main class. */
  public static boolean isOption(String word) {
    return word.startsWith("-") || word.startsWith("@");
  }

  public boolean isDebugged() {
    return !debugPorts.isEmpty();
  }

  /** The job with these settings in place of its own. */
  public JobSpec in(JobSpec spec) {
    return JobOptions.of(spec).jvm(this).applyTo(spec);
  }

  /** Refuses settings that no rank of the submitted job would use. */
  public void check(JobSpec spec, Placement placement) throws JobException {
    if ((java.isPresent() || !options.isEmpty()) && !hasJvmProgram(spec)) {
      throw notOnJvm(java.isPresent() ? "--java" : "--jvm-option", spec.apps().getFirst());
    } else if (isDebugged()) {
      checkDebugged(spec, placement);
    }
  }

  private void checkDebugged(JobSpec spec, Placement placement) throws JobException {
    if (Supervision.of(spec).watchdog().isOn()) {
      throw new JobException(
          "a watchdog would take a breakpoint for a hang; with --debug-rank, give --watchdog 0 and --watchdog-warn 0");
    }
    Map<String, Integer> listeners = new HashMap<>();
    for (Map.Entry<Integer, Integer> debugged : new TreeMap<>(debugPorts).entrySet()) {
      int rank = debugged.getKey();
      if (rank >= placement.size()) {
        throw new JobException(
            "--debug-rank names rank %d, but the job has only %s"
                .formatted(rank, RankSet.upTo(placement.size()).named()));
      }
      App app = spec.apps().get(placement.appOf(rank));
      if (!isJvmProgram(app.command().getFirst())) {
        throw notOnJvm("--debug-rank " + rank, app);
      }
      String address = "port " + debugged.getValue() + " on " + placement.hostNameOf(rank);
      Integer other = listeners.put(address, rank);
      if (other != null && debugged.getValue() != 0) {
        throw new JobException(
            "--debug-rank gives %s to both rank %d and rank %d".formatted(address, other, rank));
      }
    }
  }

  private static JobException notOnJvm(String flag, App app) {
    return new JobException(
        flag
            + " is for a .java file, a .jar file or a class with -cp, and "
            + RawText.quoted(app.command().getFirst())
            + " is none of these");
  }
}
