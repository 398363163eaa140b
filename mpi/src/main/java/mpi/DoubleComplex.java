package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** One {@link MPI#DOUBLE_COMPLEX} in a buffer or an array: the real part, then the imaginary. */
public final class DoubleComplex {
  private final DoubleBuffer parts;
  private final int start;

  private DoubleComplex(DoubleBuffer parts, int start) {
    this.parts = parts;
    this.start = start;
  }

  /** The first number. */
  public static DoubleComplex get(DoubleBuffer buffer) {
    return get(buffer, 0);
  }

  /** The number of this index. */
  public static DoubleComplex get(DoubleBuffer buffer, int index) {
    return new DoubleComplex(buffer, 2 * index);
  }

  /** The first number. */
  public static DoubleComplex get(double[] array) {
    return get(array, 0);
  }

  /** The number of this index. */
  public static DoubleComplex get(double[] array, int index) {
    return new DoubleComplex(DoubleBuffer.wrap(array), 2 * index);
  }

  /** The first number. */
  public static DoubleComplex get(ByteBuffer buffer) {
    return get(buffer, 0);
  }

  /** The number of this index. */
  public static DoubleComplex get(ByteBuffer buffer, int index) {
    return new DoubleComplex(buffer.asDoubleBuffer(), 2 * index);
  }

  /** The real part. */
  public double getReal() {
    return parts.get(start);
  }

  /** The imaginary part. */
  public double getImag() {
    return parts.get(start + 1);
  }

  /** Sets the real part. */
  public void putReal(double real) {
    parts.put(start, real);
  }

  /** Sets the imaginary part. */
  public void putImag(double imag) {
    parts.put(start + 1, imag);
  }

  /** The buffer from this number on, to pass to a call. */
  public DoubleBuffer getBuffer() {
    return MPI.slice(parts, start);
  }
}
