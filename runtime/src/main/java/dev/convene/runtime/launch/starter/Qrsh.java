package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.text.Commands;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Starts a Node as a task of the Grid Engine job. The user's shell reads the task's words. */
record Qrsh(List<String> agent) implements Starter {
  @Override
  public boolean runsOnRootOnly() {
    return true;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    List<String> words = new ArrayList<>(agent);
    // No -V: it would pass this host's variables to the Node as if they were its own host's.
    words.addAll(List.of("-inherit", hosts.getFirst().name()));
    remote.forEach(word -> words.add(Commands.quote(word)));
    return words;
  }

  /** A host takes one task for each of the job's slots there, and another task may end soon. */
  @Override
  public boolean mayRetry(Exit exit, List<String> stderr) {
    return wasRefused(stderr);
  }

  @Override
  public Optional<String> advice(StarterContext context, List<String> stderr) {
    return wasRefused(stderr)
        ? Optional.of(
            "qrsh needs a parallel environment with control_slaves TRUE, and a slot on that host"
                + " that no other task of the job holds")
        : Optional.empty();
  }

  private static boolean wasRefused(List<String> stderr) {
    return String.join(" ", stderr).contains("didn't accept task");
  }
}
