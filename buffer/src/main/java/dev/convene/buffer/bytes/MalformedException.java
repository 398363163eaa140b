package dev.convene.buffer.bytes;

/** Bytes that do not follow their format, or that pass one of its limits. */
public final class MalformedException extends RuntimeException {
  public MalformedException(String problem) {
    super(problem);
  }
}
