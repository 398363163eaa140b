package dev.convene.runtime.text;

/** The names of PMI client libraries. */
public final class PmiLibraries {
  private PmiLibraries() {}

  /** Whether a path names a scheduler's client, such as Slurm's, which reaches only its server. */
  public static boolean isSchedulers(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return name.startsWith("libpmi.so") || name.startsWith("libpmi2.so");
  }
}
