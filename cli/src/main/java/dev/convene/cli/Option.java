package dev.convene.cli;

import java.util.List;
import java.util.Optional;

/** Every option, for the parser and the help alike. Each name may be given with one dash or two. */
@SuppressWarnings("ImmutableEnumChecker")
enum Option {
  RANKS("n np", "N", "start N ranks (default: one for each CPU)"),
  TAG_OUTPUT("tag-output", "", "start each line of output with [rank]"),
  PTY("pty", "", "give ranks a terminal for stdout, so that lines show as they are printed"),
  TIMEOUT("timeout", "TIME", "end the job after this long, with status 124"),
  GRACE("grace", "TIME", "wait this long between SIGTERM and SIGKILL (default: 5s)"),
  STALL_AFTER("stall-after", "TIME", "say who waits for whom after this long (default: 30s)"),
  NO_HINTS("no-hints", "", "do not tell Open MPI to skip absent hardware"),
  VERBOSE("verbose v", "", "say what Convene does"),
  HELP("help h", "", "show this help"),
  VERSION("version V", "", "show the version");

  final List<String> names;

  /** What its value is called; empty if it takes none. */
  final String value;

  final String help;

  Option(String names, String value, String help) {
    this.names = List.of(names.split(" ", -1));
    this.value = value;
    this.help = help;
  }

  static Optional<Option> named(String name) {
    for (Option option : values()) {
      if (option.names.contains(name)) {
        return Optional.of(option);
      }
    }
    return Optional.empty();
  }

  static String dashed(String name) {
    return (name.length() <= 2 ? "-" : "--") + name;
  }
}
