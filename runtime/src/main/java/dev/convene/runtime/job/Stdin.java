package dev.convene.runtime.job;

/**
 * Which ranks read the job's input. The other ranks read end of file.
 *
 * @param rank the one that does, unless this is one of the constants
 * @param shared whether a lone reader that the pool's own process starts may simply inherit its
 *     descriptor 0, so that what it does not read stays for the caller
 */
public record Stdin(int rank, boolean shared) {
  public static final Stdin NONE = new Stdin(-1, false);
  public static final Stdin ALL = new Stdin(-2, false);

  public boolean reaches(int reader) {
    return rank == reader || rank == ALL.rank;
  }
}
