package dev.convene.runtime.plan;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The names of the Open MPI and UCX parameters that the user has set, in variables or in parameter
 * files.
 */
final class MpiParameters {
  private static final String MCA = "OMPI_MCA_";
  private static final List<String> FILE_LISTS =
      List.of(
          "mca_base_param_files",
          "mca_param_files",
          "mca_base_param_file_prefix",
          "mca_base_envar_file_prefix");

  private final Set<String> names = new HashSet<>();

  MpiParameters(
      Map<String, String> environment,
      String directory,
      Function<String, Optional<String>> reader) {
    environment.keySet().forEach(this::add);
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
        reader.apply(file.startsWith("/") ? file : directory + "/" + file).ifPresent(this::addAll);
      }
    }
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
   * NAME=value}.
   */
  private void addAll(String file) {
    for (String line : file.split("\n", -1)) {
      boolean named = true;
      for (String word : line.replace("\uFEFF", "").strip().split("[\\s=]+", -1)) {
        if (word.startsWith("#")) {
          break;
        } else if (named && !word.startsWith("-")) {
          add(word);
        }
        named = word.startsWith("-");
      }
    }
  }

  private void add(String name) {
    names.add(name.startsWith(MCA) ? name.substring(MCA.length()) : name);
  }
}
