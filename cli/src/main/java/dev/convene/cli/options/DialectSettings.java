package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.text.Globs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Gives a line in an exact dialect the settings that its launcher finds outside the command line:
 * those of its parameter files, and no variables of other launchers.
 */
public final class DialectSettings {
  private DialectSettings() {}

  public static CommandLine addTo(CommandLine line) throws JobException {
    if (!line.dialect().isExact() || !line.subcommand().accepts(Option.NO_CONFIG)) {
      return line;
    }
    List<Setting> implied = new ArrayList<>();
    for (String file : parameterFiles(line)) {
      if (Invocation.exists(file)) {
        read(line, file, implied);
      }
    }
    for (Setting setting : line.implied().list()) {
      implied.add(forDialect(line.dialect(), setting.flag(), setting));
    }
    for (Setting setting : line.withImplied(implied).all().all(Option.KEEP_GOING)) {
      if (!line.hydra() && !setting.flag().endsWith("-keep-going")) {
        implied.add(
            Setting.ignored(
                "the exit status 0 of " + setting.flag(),
                "the other ranks go on, but the job has the status of the rank that failed"));
      }
    }
    return line.withImplied(implied);
  }

  private static Setting forDialect(Dialect dialect, String variable, Setting setting) {
    return setting.option() != Option.IGNORED && Globs.matches(variable, dialect.rules.unread)
        ? Setting.ignored(setting.flag(), "the launcher of the dialect " + dialect + " ignores it")
        : setting;
  }

  /** The site's files and then the user's. The site's are those of the Open MPI on PATH. */
  private static List<String> parameterFiles(CommandLine line) {
    Map<String, String> environment = line.caller().environment();
    List<String> files = new ArrayList<>();
    List<String> projects = line.dialect().rules.parameterFiles;
    String etc = projects.isEmpty() ? "" : siteFolder(environment);
    for (String project : projects) {
      if (!etc.isEmpty()) {
        files.add(etc + "/" + project + "-mca-params.conf");
      }
      if (environment.containsKey("HOME")) {
        files.add(environment.get("HOME") + "/." + project + "/mca-params.conf");
      }
    }
    return files;
  }

  private static String siteFolder(Map<String, String> environment) {
    for (String folder : environment.getOrDefault("PATH", "").split(":", -1)) {
      if (Invocation.exists(folder + "/ompi_info")) {
        return List.of("/usr/bin", "/bin").contains(folder) ? "/etc/openmpi" : folder + "/../etc";
      }
    }
    return "";
  }

  /** The parameters of the library are left out, since each rank reads the file itself. */
  private static void read(CommandLine line, String file, List<Setting> settings)
      throws JobException {
    String prefix =
        file.endsWith("prte-mca-params.conf") || file.contains("/.prte/") ? "PRTE" : "OMPI";
    for (String text : RawText.decode(line.caller().files().read(file)).split("\n", -1)) {
      String[] pair = text.replace("\uFEFF", "").split("#", 2)[0].split("=", 2);
      if (pair.length == 2 && !pair[1].isBlank()) {
        String name = pair[0].strip();
        String variable = prefix + "_MCA_" + name;
        String origin = RawText.printable(name + " in " + file);
        for (Setting each :
            McaParameters.implied(variable, pair[1].replace("\"", "").strip(), false)) {
          Setting named = new Setting(each.option(), origin, each.values(), false);
          settings.add(forDialect(line.dialect(), variable, named));
        }
      }
    }
  }
}
