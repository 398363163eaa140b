package dev.convene.runtime.launch.starter;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Starts a Node as a task of the PBS job. No shell reads the task's words. Its stdin is {@code
 * /dev/null}, and its output goes to the job's files.
 */
record PbsTmrsh(List<String> agent) implements Starter {
  /** The status of a task whose program PBS could not execute. */
  private static final int EXEC_FAILED = 254;

  @Override
  public boolean runsOnRootOnly() {
    return true;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    List<String> words = new ArrayList<>(agent);
    words.add(hosts.getFirst().name());
    words.addAll(remote);
    return words;
  }

  @Override
  public boolean carriesStdin() {
    return false;
  }

  @Override
  public boolean carriesStdout() {
    return false;
  }

  @Override
  public boolean foundNoProgram(Exit exit) {
    return exit.code() == EXEC_FAILED;
  }

  @Override
  public Optional<String> advice(StarterContext context, List<String> stderr) {
    return stderr.isEmpty()
        ? Optional.of(
            "PBS puts the messages from that host in the job's error file. If it cannot use "
                + RawText.quoted(context.sharedDirectory())
                + ", "
                + StarterContext.SHARED_HINT)
        : Optional.empty();
  }
}
