package dev.convene.buffer.bytes;

/** Thrown for bytes that do not follow their format, or that exceed one of its limits. */
public final class MalformedException extends RuntimeException {
  public MalformedException(String problem) {
    super(problem);
  }
}
