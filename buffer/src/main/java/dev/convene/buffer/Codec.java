package dev.convene.buffer;

import dev.convene.buffer.bytes.RawText;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a value of your own {@link Type} is written and read, as fields of other types.
 *
 * <pre>{@code
 * record Point(double x, double y) {}
 *
 * static final Type<Point> POINT =
 *     Type.structured(100, "POINT", new Codec<>() {
 *       public void write(FieldWriter out, Point point) {
 *         out.write(Types.DOUBLE, point.x()).write(Types.DOUBLE, point.y());
 *       }
 *
 *       public Point read(FieldReader in) {
 *         return new Point(in.read(Types.DOUBLE), in.read(Types.DOUBLE));
 *       }
 *     });
 * }</pre>
 *
 * <p>To refuse a value, throw an {@link IllegalArgumentException} from either method: the caller
 * gets a {@link BufferException} with your message and the offset.
 *
 * @param <T> the Java type of a value
 */
public interface Codec<T extends @Nullable Object> {
  /**
   * Writes a value as one field or more.
   *
   * @param out where the fields go, for this call only
   * @param value the value
   */
  void write(FieldWriter out, T value);

  /**
   * Reads the fields that {@link #write} wrote, in the same order.
   *
   * @param in where the fields come from, for this call only
   * @return the value
   */
  T read(FieldReader in);

  /**
   * {@return what {@link Type#copy} gives} By default the value is written and read again in {@link
   * Format#DESCRIBED}, which is then the format of any buffer within it.
   *
   * @param value the value
   */
  default T copy(T value) {
    return read(written(value).reader());
  }

  /**
   * {@return what {@link Type#compare} gives} By default it is the order of the written bytes,
   * which tells equal values from unequal ones but means no more.
   *
   * @param first a value
   * @param second another
   */
  default int compare(T first, T second) {
    return Arrays.compareUnsigned(written(first).unload(), written(second).unload());
  }

  /**
   * {@return what {@link Type#print} gives} By default it is the value's {@code toString}, with
   * control codes spelled out.
   *
   * @param value the value
   */
  default String print(T value) {
    return RawText.printable(String.valueOf(value));
  }

  private Buffer written(T value) {
    Buffer scratch = new Buffer(Format.DESCRIBED);
    write(scratch.writer(), value);
    return scratch;
  }
}
