package dev.convene.buffer;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.BufferException.Reason;
import org.jspecify.annotations.Nullable;

/**
 * A type with a user's codec. It guards against a codec that recurses without end, writes nothing
 * or throws.
 */
final class UserType<T extends @Nullable Object> extends CodecType<T> {
  UserType(int id, String name, boolean structured, Codec<T> codec) {
    super(id, name, structured, requireNonNull(codec));
    if (id < FIRST_USER_ID || id > LAST_USER_ID) {
      throw new IllegalArgumentException(
          "the id of " + name + " must be from 100 to 254, not " + id);
    } else if (name.isBlank()) {
      throw new IllegalArgumentException("the type with id " + id + " needs a name");
    }
  }

  @Override
  void write(FieldWriter out, T value) {
    long start = out.bytes.size();
    out.descend();
    try {
      super.write(out, value);
    } catch (IllegalArgumentException e) {
      throw causedBy(e, out.error(Reason.INVALID, refusal(e)));
    } finally {
      out.ascend();
    }
    // A reader checks a count against the bytes that remain, so each value must take one.
    if (out.bytes.size() == start) {
      throw out.error(Reason.INVALID, "the codec of " + this + " wrote no field");
    }
  }

  @Override
  T read(FieldReader in) {
    long start = in.position();
    in.descend();
    try {
      return super.read(in);
    } catch (BufferException e) {
      throw e;
    } catch (RuntimeException e) {
      // Bad bytes can make a codec throw anything, such as an IndexOutOfBoundsException.
      throw causedBy(e, in.error(Reason.INVALID, start, refusal(e)));
    } finally {
      in.ascend();
    }
  }

  private String refusal(RuntimeException e) {
    return e.getMessage() == null ? "the codec of " + this + " refused the value" : e.getMessage();
  }

  private static BufferException causedBy(Exception cause, BufferException error) {
    error.initCause(cause);
    return error;
  }
}
