package dev.convene.buffer;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.BIG_ENDIAN;

import java.lang.invoke.VarHandle;

/**
 * One of Java's integral primitives, or boolean. It converts values to and from {@code long}, and
 * copies arrays in bulk. The JIT vectorizes these loops, which makes them faster than the bulk
 * methods of an {@code IntBuffer} and its like.
 */
abstract class IntegralPrimitive<T, A> {
  private static final VarHandle SHORTS = byteArrayViewVarHandle(short[].class, BIG_ENDIAN);
  private static final VarHandle INTS = byteArrayViewVarHandle(int[].class, BIG_ENDIAN);
  private static final VarHandle LONGS = byteArrayViewVarHandle(long[].class, BIG_ENDIAN);

  static final IntegralPrimitive<Boolean, boolean[]> BOOLEAN =
      new IntegralPrimitive<>(1, 1) {
        @Override
        Boolean box(long value) {
          return value != 0;
        }

        @Override
        long unbox(Boolean value) {
          return value ? 1 : 0;
        }

        @Override
        boolean[] newArray(int length) {
          return new boolean[length];
        }

        @Override
        long get(boolean[] values, int index) {
          return values[index] ? 1 : 0;
        }

        @Override
        void set(boolean[] values, int index, long value) {
          values[index] = value != 0;
        }
      };

  static final IntegralPrimitive<Byte, byte[]> BYTE =
      new IntegralPrimitive<>(Byte.BYTES, Byte.SIZE) {
        @Override
        Byte box(long value) {
          return (byte) value;
        }

        @Override
        long unbox(Byte value) {
          return value;
        }

        @Override
        byte[] newArray(int length) {
          return new byte[length];
        }

        @Override
        long get(byte[] values, int index) {
          return values[index];
        }

        @Override
        void set(byte[] values, int index, long value) {
          values[index] = (byte) value;
        }

        @Override
        void store(byte[] bytes, int at, byte[] values, int from, int count) {
          System.arraycopy(values, from, bytes, at, count);
        }

        @Override
        void load(byte[] bytes, int at, byte[] values, int from, int count) {
          System.arraycopy(bytes, at, values, from, count);
        }
      };

  static final IntegralPrimitive<Short, short[]> SHORT =
      new IntegralPrimitive<>(Short.BYTES, Short.SIZE) {
        @Override
        Short box(long value) {
          return (short) value;
        }

        @Override
        long unbox(Short value) {
          return value;
        }

        @Override
        short[] newArray(int length) {
          return new short[length];
        }

        @Override
        long get(short[] values, int index) {
          return values[index];
        }

        @Override
        void set(short[] values, int index, long value) {
          values[index] = (short) value;
        }

        @Override
        void store(byte[] bytes, int at, short[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            SHORTS.set(bytes, at + i * Short.BYTES, values[from + i]);
          }
        }

        @Override
        void load(byte[] bytes, int at, short[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            values[from + i] = (short) SHORTS.get(bytes, at + i * Short.BYTES);
          }
        }
      };

  static final IntegralPrimitive<Integer, int[]> INT =
      new IntegralPrimitive<>(Integer.BYTES, Integer.SIZE) {
        @Override
        Integer box(long value) {
          return (int) value;
        }

        @Override
        long unbox(Integer value) {
          return value;
        }

        @Override
        int[] newArray(int length) {
          return new int[length];
        }

        @Override
        long get(int[] values, int index) {
          return values[index];
        }

        @Override
        void set(int[] values, int index, long value) {
          values[index] = (int) value;
        }

        @Override
        void store(byte[] bytes, int at, int[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            INTS.set(bytes, at + i * Integer.BYTES, values[from + i]);
          }
        }

        @Override
        void load(byte[] bytes, int at, int[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            values[from + i] = (int) INTS.get(bytes, at + i * Integer.BYTES);
          }
        }
      };

  static final IntegralPrimitive<Long, long[]> LONG =
      new IntegralPrimitive<>(Long.BYTES, Long.SIZE) {
        @Override
        Long box(long value) {
          return value;
        }

        @Override
        long unbox(Long value) {
          return value;
        }

        @Override
        long[] newArray(int length) {
          return new long[length];
        }

        @Override
        long get(long[] values, int index) {
          return values[index];
        }

        @Override
        void set(long[] values, int index, long value) {
          values[index] = value;
        }

        @Override
        void store(byte[] bytes, int at, long[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            LONGS.set(bytes, at + i * Long.BYTES, values[from + i]);
          }
        }

        @Override
        void load(byte[] bytes, int at, long[] values, int from, int count) {
          for (int i = 0; i < count; i++) {
            values[from + i] = (long) LONGS.get(bytes, at + i * Long.BYTES);
          }
        }
      };

  /** The bytes that a value takes in a buffer. */
  final int width;

  /** The number of significant bits: 1 for a boolean. */
  final int bits;

  private IntegralPrimitive(int width, int bits) {
    this.width = width;
    this.bits = bits;
  }

  abstract T box(long value);

  abstract long unbox(T value);

  abstract A newArray(int length);

  abstract long get(A values, int index);

  abstract void set(A values, int index, long value);

  /** Writes {@code count} values at offset {@code at}. The default is for a width of one byte. */
  void store(byte[] bytes, int at, A values, int from, int count) {
    for (int i = 0; i < count; i++) {
      bytes[at + i] = (byte) get(values, from + i);
    }
  }

  /** The reverse of {@link #store}. */
  void load(byte[] bytes, int at, A values, int from, int count) {
    for (int i = 0; i < count; i++) {
      set(values, from + i, bytes[at + i]);
    }
  }
}
