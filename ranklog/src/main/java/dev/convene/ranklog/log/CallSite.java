package dev.convene.ranklog.log;

/** A place from which a program calls MPI. */
public sealed interface CallSite {
  /**
   * A program or a shared library, as the rank found it.
   *
   * @param buildId the first 8 bytes of its GNU build ID, or 0 if it has none
   * @param modified in nanoseconds since 1970
   */
  record ElfFile(String path, long buildId, long size, long modified) {}

  /**
   * A call from machine code. The address is the return address, before the loader moved the file.
   */
  record Address(ElfFile file, long address) implements CallSite {}

  /**
   * A call from a JVM, which knows its own lines. The line is 0 in a class that has no line
   * numbers.
   */
  record Line(String file, int line, String function) implements CallSite {}
}
