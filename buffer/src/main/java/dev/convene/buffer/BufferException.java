package dev.convene.buffer;

import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A pack, unpack or peek failed, and left its buffer as it was. */
public final class BufferException extends RuntimeException {
  private static final long serialVersionUID = 1;

  static final int NONE = -1;

  /** What went wrong. */
  public enum Reason {
    /** The bytes hold another type than was asked for. */
    WRONG_TYPE,
    /** The type is not in the buffer's registry, or the buffer does not say what it is. */
    UNKNOWN_TYPE,
    /** The item holds another number of values than was asked for, or than there is room for. */
    WRONG_COUNT,
    /** The bytes end too soon. Loading more may help. */
    TRUNCATED,
    /** The bytes, or the value to pack, break a rule of the format or of a codec. */
    INVALID,
    /** The sender's number does not fit the type. */
    OUT_OF_RANGE,
    /** Values are nested deeper than {@link Buffer#MAX_DEPTH}. */
    TOO_DEEP
  }

  /** What went wrong. */
  private final Reason reason;

  /** Where it went wrong. */
  private final long offset;

  private final transient @Nullable Type<?> expected;

  /** The id that the bytes give, or {@link #NONE}. */
  private final int found;

  BufferException(
      String message, Reason reason, long offset, @Nullable Type<?> expected, int found) {
    super(message);
    this.reason = reason;
    this.offset = offset;
    this.expected = expected;
    this.found = found;
  }

  /** {@return what went wrong} */
  public Reason reason() {
    return reason;
  }

  /** {@return where it went wrong, counted from the first byte that the buffer ever held} */
  public long offset() {
    return offset;
  }

  /**
   * {@return the type that was being packed or unpacked} For {@link Reason#WRONG_TYPE} it is the
   * type expected at the offset, which may be the type of a field. It may be empty after a peek.
   */
  public Optional<Type<?>> expected() {
    return Optional.ofNullable(expected);
  }

  /**
   * {@return the id of the type that was found, if the bytes gave one} It is an id because it may
   * belong to no type; {@link Registry#find(int)} looks it up.
   */
  public OptionalInt found() {
    return found == NONE ? OptionalInt.empty() : OptionalInt.of(found);
  }
}
