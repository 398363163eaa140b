package dev.convene.runtime.core.message;

/**
 * One step in the copy of a job's staged files. A folder comes before what is in it, and a file is
 * a {@link File}, any number of {@link Bytes} and an {@link End}. Names are relative to the copy.
 */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface StagePart {
  record Folder(String name, int mode) implements StagePart {}

  record SymbolicLink(String name, String target) implements StagePart {}

  /** {@code modified} is in nanoseconds since 1970. */
  record File(String name, int mode, long size, long modified) implements StagePart {}

  record Bytes(byte[] bytes) implements StagePart {}

  /** The hash is the CRC-32C of all the file's bytes. */
  record End(long hash) implements StagePart {}

  /** The job's program with this index is the file of this name. */
  record Program(int app, String name) implements StagePart {}
}
