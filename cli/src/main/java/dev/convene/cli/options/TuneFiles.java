package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the files of Open MPI's {@code --tune}. A line is {@code name = value}, or has options
 * {@code --mca name value} and {@code -x NAME[=VALUE]}.
 */
final class TuneFiles {
  private TuneFiles() {}

  /** The programs, each with its files' settings before its own options, which so override them. */
  static List<CommandLine.Program> expand(CommandLine line) throws JobException {
    List<CommandLine.Program> programs = new ArrayList<>();
    for (CommandLine.Program program : line.programs()) {
      programs.add(
          new CommandLine.Program(new Settings(expand(line, program.own())), program.command()));
    }
    return programs;
  }

  /** The same for one list of options. */
  static List<Setting> expand(CommandLine line, Settings given) throws JobException {
    List<Setting> own = new ArrayList<>();
    for (Setting tune : given.all(Option.TUNE)) {
      if (line.hydra()) {
        // Intel MPI has an option of the same name, whose file the ranks read.
        own.add(Setting.of(Option.JOB_VARIABLE, tune.flag(), "I_MPI_TUNING_BIN", tune.path()));
      } else {
        for (String name : tune.path().split(",", -1)) {
          if (tune.flag().endsWith("-am") && !Invocation.exists(line.caller().resolve(name))) {
            // mpirun looks among the sets that it ships too, and only warns if it finds none.
            own.add(
                Setting.ignored(
                    tune.flag() + " " + RawText.printable(name),
                    "there is no such file; give its path"));
          } else {
            read(line.caller().files().text(name), own);
          }
        }
      }
    }
    own.addAll(given.without(Option.TUNE).list());
    return own;
  }

  private static void read(TextFile file, List<Setting> settings) throws JobException {
    for (TextFile.Line line : file.lines()) {
      List<String> words = line.words();
      if (!words.getFirst().startsWith("-")) {
        String[] pair = String.join(" ", words).split("=", 2);
        if (pair.length < 2) {
          throw malformed(line);
        }
        words = List.of("--mca", pair[0].strip(), pair[1].strip());
      }
      for (int at = 0; at < words.size(); ) {
        String flag = words.get(at);
        if (List.of("-x", "--x").contains(flag) && at + 1 < words.size()) {
          settings.add(Setting.of(Option.EXPORT, flag, words.get(at + 1)));
          at += 2;
        } else if (List.of("-mca", "--mca").contains(flag) && at + 2 < words.size()) {
          settings.addAll(
              McaParameters.translate(
                  Setting.of(Option.MCA, flag, words.get(at + 1), words.get(at + 2))));
          at += 3;
        } else {
          throw malformed(line);
        }
      }
    }
  }

  private static JobException malformed(TextFile.Line line) {
    return line.error("a file for --tune has NAME = VALUE, --mca NAME VALUE or -x NAME=VALUE");
  }
}
