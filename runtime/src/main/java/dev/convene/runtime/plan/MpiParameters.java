package dev.convene.runtime.plan;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The names of the Open MPI and UCX parameters that the user or the site has set, in variables or
 * in parameter files.
 *
 * <p>Caveat: only a rank knows which Open MPI it loads. So the site's files are those of every
 * installation that the rank may load.
 */
final class MpiParameters {
  /** The transports that the start-up hints turn off. */
  static final String EXCLUDED_BTLS = "ofi,uct,usnic,openib";

  private static final String MCA = "OMPI_MCA_";
  private static final List<String> FILE_LISTS =
      List.of(
          "mca_base_param_files",
          "mca_param_files",
          "mca_base_param_file_prefix",
          "mca_base_envar_file_prefix");

  /** Where the packages of Debian and Red Hat, and a default build, keep the site's file. */
  private static final List<String> SYSTEM_FOLDERS =
      List.of("/etc/openmpi", "/etc/openmpi-x86_64", "/etc/openmpi-aarch64", "/usr/local/etc");

  private final Set<String> names = new HashSet<>();
  private final Map<String, String> environment;
  private final String directory;
  private final Function<String, Optional<String>> reader;

  /** Reads the user's settings. */
  MpiParameters(
      Map<String, String> environment,
      String directory,
      Function<String, Optional<String>> reader) {
    this.environment = environment;
    this.directory = directory;
    this.reader = reader;
    environment.keySet().forEach(name -> names.add(parameter(name)));
    List<String> files = new ArrayList<>(List.of("ucx.conf"));
    String home = environment.get("HOME");
    if (home != null) {
      files.add(home + "/.openmpi/mca-params.conf");
      files.add(home + "/ucx.conf");
    }
    for (String list : FILE_LISTS) {
      files.addAll(
          List.of(environment.getOrDefault(MCA + list, "").replace(':', ',').split(",", -1)));
    }
    for (String file : files) {
      if (!file.isEmpty()) {
        read(file, false);
      }
    }
  }

  /** Reads the site's files too. {@code runPath} is where the program looks for its libraries. */
  void addSite(List<String> runPath) {
    Set<String> folders = new LinkedHashSet<>(SYSTEM_FOLDERS);
    List<String> searched = new ArrayList<>(runPath);
    for (String name : List.of("LD_LIBRARY_PATH", "PATH")) {
      searched.addAll(List.of(environment.getOrDefault(name, "").split(":", -1)));
    }
    for (String entry : searched) {
      // An installation's etc is beside its bin and lib.
      int parent = entry.lastIndexOf('/', entry.length() - 2);
      if (parent > 0) {
        folders.add(entry.substring(0, parent) + "/etc");
      }
    }
    Optional.ofNullable(environment.get("OPAL_PREFIX")).ifPresent(at -> folders.add(at + "/etc"));
    Optional.ofNullable(environment.get("OPAL_SYSCONFDIR")).ifPresent(folders::add);
    for (String folder : folders) {
      if (read(folder + "/openmpi-mca-params.conf", true)) {
        read(folder + "/openmpi-mca-params-override.conf", true);
      }
    }
    read("/etc/ucx/ucx.conf", true);
  }

  /**
   * Whether a parameter is set. The name is an MCA parameter's, such as {@code pml}, or a UCX
   * variable's.
   */
  boolean has(String name) {
    return names.contains(name);
  }

  /**
   * A file has lines of {@code name = value}, or of {@code --mca name value} and {@code -x
   * NAME=value}. Returns whether it exists.
   */
  private boolean read(String file, boolean ofSite) {
    Optional<String> text = reader.apply(file.startsWith("/") ? file : directory + "/" + file);
    for (String line : text.orElse("").replace("\uFEFF", "").split("\n", -1)) {
      List<String> words = words(line);
      for (int at = 0; at < words.size(); at++) {
        if (!words.get(at).startsWith("-") && (at == 0 || words.get(at - 1).startsWith("-"))) {
          String name = parameter(words.get(at));
          if (!ofSite
              || !agreesWithHints(name, String.join("", words.subList(at + 1, words.size())))) {
            names.add(name);
          }
        }
      }
    }
    return text.isPresent();
  }

  /** A line's words, up to a comment. A regular expression would slow every launch. */
  private static List<String> words(String line) {
    List<String> words = new ArrayList<>();
    if (!line.startsWith("#")) {
      for (String word : line.strip().replace('\t', ' ').replace('=', ' ').split(" ", -1)) {
        if (word.startsWith("#")) {
          break;
        } else if (!word.isEmpty()) {
          words.add(word);
        }
      }
    }
    return words;
  }

  /** Most packages ship a file that only turns off some components, as the hints do too. */
  private static boolean agreesWithHints(String name, String value) {
    if (!value.startsWith("^")) {
      return false;
    }
    List<String> excluded = List.of(value.substring(1).split(",", -1));
    return switch (name) {
      case "pml" -> !excluded.contains("ob1");
      case "btl" -> List.of(EXCLUDED_BTLS.split(",", -1)).containsAll(excluded);
      case "mtl", "osc" -> true;
      default -> false;
    };
  }

  private static String parameter(String name) {
    return name.startsWith(MCA) ? name.substring(MCA.length()) : name;
  }
}
