package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.text.Commands;
import java.util.ArrayList;
import java.util.List;

/** Starts a Node as a task of the LSF job. As under ssh, a shell reads the task's words. */
record Blaunch(List<String> agent) implements Starter {
  @Override
  public boolean runsOnRootOnly() {
    return true;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    List<String> words = new ArrayList<>(agent);
    words.add(hosts.getFirst().name());
    remote.forEach(word -> words.add(Commands.quote(word)));
    return words;
  }
}
