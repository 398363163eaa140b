package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.CommandSignals;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The options that name signals. */
public final class SignalOptions {
  /** These are forwarded only when the user names them. Hydra forwards SIGQUIT by default. */
  private static final List<Signal> ON_REQUEST = List.of(Signal.QUIT, Signal.WINCH, Signal.IO);

  private SignalOptions() {}

  /** The signal with this name or number, such as {@code usr1}, {@code SIGUSR1} or {@code 10}. */
  public static Optional<Signal> named(String text) {
    String word = text.toUpperCase(Locale.ROOT);
    for (Signal signal : Signal.values()) {
      if (List.of(signal.name(), signal.toString(), String.valueOf(signal.number()))
          .contains(word)) {
        return Optional.of(signal);
      }
    }
    return Optional.empty();
  }

  /** The signals that go to the ranks, besides those that end or suspend the job. */
  public static List<Signal> forwarded(CommandLine line, Consumer<String> warn)
      throws JobException {
    List<Signal> usual = new ArrayList<>(CommandSignals.FORWARDED);
    if (line.hydra()) {
      usual.add(Signal.QUIT);
    }
    Setting setting = line.all().last(Option.FORWARD_SIGNALS).orElse(null);
    if (setting == null) {
      return usual;
    }
    try {
      return chosen(setting, usual);
    } catch (JobException e) {
      if (!line.implied().list().contains(setting)) {
        throw setting.wrap(e);
      }
      warn.accept(setting.flag() + " is ignored: " + e.getMessage());
      return usual;
    }
  }

  private static List<Signal> chosen(Setting setting, List<Signal> usual) throws JobException {
    if (setting.items().isEmpty()) {
      throw new JobException("the list of signals is empty; use none");
    }
    Set<Signal> signals = new LinkedHashSet<>();
    for (String item : setting.items()) {
      Signal signal = named(item).orElse(null);
      if (item.equalsIgnoreCase("all")) {
        signals.addAll(usual);
      } else if (signal == null) {
        if (!item.equalsIgnoreCase("none")) {
          throw new JobException(
              RawText.quoted(item) + " is not all, none, or a signal such as SIGUSR1 or 10");
        }
      } else if (usual.contains(signal) || ON_REQUEST.contains(signal)) {
        signals.add(signal);
      } else if (signal != Signal.TSTP && !CommandSignals.TERMINATING.contains(signal)) {
        throw new JobException(signal + " cannot be forwarded");
      }
    }
    return List.copyOf(signals);
  }
}
