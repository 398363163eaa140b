package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** One {@link MPI#FLOAT_COMPLEX} in a buffer or an array: the real part, then the imaginary. */
public final class FloatComplex {
  private final FloatBuffer parts;
  private final int start;

  private FloatComplex(FloatBuffer parts, int start) {
    this.parts = parts;
    this.start = start;
  }

  /** The first number. */
  public static FloatComplex get(FloatBuffer buffer) {
    return get(buffer, 0);
  }

  /** The number of this index. */
  public static FloatComplex get(FloatBuffer buffer, int index) {
    return new FloatComplex(buffer, 2 * index);
  }

  /** The first number. */
  public static FloatComplex get(float[] array) {
    return get(array, 0);
  }

  /** The number of this index. */
  public static FloatComplex get(float[] array, int index) {
    return new FloatComplex(FloatBuffer.wrap(array), 2 * index);
  }

  /** The first number. */
  public static FloatComplex get(ByteBuffer buffer) {
    return get(buffer, 0);
  }

  /** The number of this index. */
  public static FloatComplex get(ByteBuffer buffer, int index) {
    return new FloatComplex(buffer.asFloatBuffer(), 2 * index);
  }

  /** The real part. */
  public float getReal() {
    return parts.get(start);
  }

  /** The imaginary part. */
  public float getImag() {
    return parts.get(start + 1);
  }

  /** Sets the real part. */
  public void putReal(float real) {
    parts.put(start, real);
  }

  /** Sets the imaginary part. */
  public void putImag(float imag) {
    parts.put(start + 1, imag);
  }

  /** The buffer from this number on, to pass to a call. */
  public FloatBuffer getBuffer() {
    return MPI.slice(parts, start);
  }
}
