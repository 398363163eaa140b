package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.text.Commands;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * ssh, or any command that takes a host and then a line for its shell. It gets no option but the
 * user's.
 */
record Ssh(List<String> agent) implements Starter {
  private static final int OWN_FAILURE = 255;

  /** Trying these again would not help, and may lock the account. */
  private static final List<String> FINAL_WORDS =
      List.of(
          "permission denied",
          "host key verification failed",
          "authentication fail",
          "bad configuration",
          "bad owner",
          "usage:",
          "command-line",
          "can't open user config");

  @Override
  public boolean startsAll() {
    return false;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    HostEntry host = hosts.getFirst();
    List<String> words = new ArrayList<>(agent);
    words.add(host.user().map(user -> user + "@").orElse("") + host.name());
    remote.forEach(word -> words.add(Commands.quote(word)));
    return words;
  }

  @Override
  public boolean mayRetry(Exit exit, List<String> lastWords) {
    String said = String.join(" ", lastWords).toLowerCase(Locale.ROOT);
    return exit.code() == OWN_FAILURE && FINAL_WORDS.stream().noneMatch(said::contains);
  }
}
