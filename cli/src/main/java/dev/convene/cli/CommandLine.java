package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.Caller;
import dev.convene.runtime.console.OutputStyle;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Streams;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** A command line, taken apart. Options end at the program; all that follows is the program's. */
record CommandLine(Caller caller, Map<Option, Argument> options, List<String> command) {
  static CommandLine parse(Caller caller) throws JobException {
    Deque<String> words = new ArrayDeque<>(caller.arguments());
    if ("run".equals(words.peek())) {
      words.remove();
    }
    Map<Option, Argument> options = new EnumMap<>(Option.class);
    while (!words.isEmpty() && words.peek().startsWith("-")) {
      String word = words.remove();
      if (word.equals("--")) {
        break;
      }
      String[] parts = word.split("=", 2);
      Option option = option(parts[0]);
      if (option.value.isEmpty() && parts.length == 2) {
        throw new JobException(parts[0] + " takes no value");
      } else if (!option.value.isEmpty() && parts.length == 1 && words.isEmpty()) {
        throw new JobException(word + " needs a value: " + word + " " + option.value);
      }
      options.put(
          option,
          new Argument(
              parts[0],
              option.value.isEmpty() ? "" : parts.length == 2 ? parts[1] : words.remove()));
    }
    return new CommandLine(caller, options, List.copyOf(words));
  }

  private static Option option(String flag) throws JobException {
    String name = flag.substring(flag.startsWith("--") ? 2 : 1);
    Optional<Option> option = Option.named(name);
    if (option.isPresent()) {
      return option.get();
    }
    List<String> names =
        Arrays.stream(Option.values()).flatMap(each -> each.names.stream()).toList();
    String advice =
        Spelling.closest(name, names)
            .map(meant -> "did you mean " + Option.dashed(meant) + "?")
            .orElse("see convene --help");
    throw new JobException("unknown option '" + RawText.printable(flag) + "'; " + advice);
  }

  boolean has(Option option) {
    return options.containsKey(option);
  }

  JobSpec job() throws JobException {
    if (command.isEmpty()) {
      throw new JobException("no program to run; try 'convene -n 4 ./app', or see convene --help");
    }
    Argument ranks = options.get(Option.RANKS);
    App app =
        new App(
            command,
            ranks == null ? OptionalInt.empty() : OptionalInt.of(ranks.count()),
            caller.environment(),
            caller.directory());
    Duration timeout = time(Option.TIMEOUT, Duration.ZERO);
    Patience patience =
        new Patience(
            timeout.isZero() ? Optional.empty() : Optional.of(timeout),
            time(Option.GRACE, Patience.DEFAULT.grace()),
            time(Option.STALL_AFTER, Patience.DEFAULT.stallAfter()));
    return new JobSpec(List.of(app), patience, Streams.DETACHED, !has(Option.NO_HINTS));
  }

  OutputStyle style() {
    return new OutputStyle(has(Option.TAG_OUTPUT), has(Option.PTY), has(Option.VERBOSE));
  }

  private Duration time(Option option, Duration otherwise) throws JobException {
    Argument argument = options.get(option);
    return argument == null ? otherwise : argument.time();
  }
}
