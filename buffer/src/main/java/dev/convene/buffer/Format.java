package dev.convene.buffer;

import static java.util.Objects.requireNonNull;

/**
 * The mode and settings of a {@link Buffer}. Start from {@link #DESCRIBED} or {@link
 * #NON_DESCRIBED}; each {@code with} method gives a new format. The bytes do not say which mode
 * they are in, so sender and receiver must agree on it. The other settings may differ.
 */
public final class Format {
  /** Every value is tagged with its type, so a wrong unpack is caught and a dump can be read. */
  public static final Format DESCRIBED = defaults(true);

  /** No tags, which is the C library's default: the receiver must know the order of the types. */
  public static final Format NON_DESCRIBED = defaults(false);

  private static final int LARGEST_THRESHOLD = 1 << 30;

  private final boolean described;
  private final Registry registry;
  private final boolean sixPlaceFloats;
  private final int initialSize;
  private final int threshold;

  private Format(
      boolean described,
      Registry registry,
      boolean sixPlaceFloats,
      int initialSize,
      int threshold) {
    this.described = described;
    this.registry = registry;
    this.sixPlaceFloats = sixPlaceFloats;
    this.initialSize = initialSize;
    this.threshold = threshold;
  }

  private static Format defaults(boolean described) {
    return new Format(described, Registry.BUILT_IN, false, 128, 64 << 10);
  }

  /**
   * {@return this format with other types} The default is {@link Registry#BUILT_IN}.
   *
   * @param registry the types that can be packed and unpacked
   */
  public Format withRegistry(Registry registry) {
    return new Format(described, requireNonNull(registry), sixPlaceFloats, initialSize, threshold);
  }

  /**
   * {@return this format, writing floats exactly as the C library does} That is with six decimal
   * places, so 1e-7 arrives as 0. By default they are written with enough digits to preserve every
   * bit. Both libraries read both forms.
   */
  public Format withSixPlaceFloats() {
    return new Format(described, registry, true, initialSize, threshold);
  }

  /**
   * {@return this format with other sizes} A buffer doubles until it reaches the threshold. Past
   * it, the buffer adds chunks of that size and never copies, and frees each chunk once it is read.
   *
   * @param initialSize the bytes that a new buffer has room for; 128 by default
   * @param threshold where doubling stops; 64 KiB by default
   * @throws IllegalArgumentException unless 1 &le; initialSize &le; threshold &le; 1 GiB
   */
  public Format withGrowth(int initialSize, int threshold) {
    if (initialSize < 1 || initialSize > threshold || threshold > LARGEST_THRESHOLD) {
      throw new IllegalArgumentException(
          "need 1 <= initial size <= threshold <= 1 GiB, not " + initialSize + " and " + threshold);
    }
    return new Format(described, registry, sixPlaceFloats, initialSize, threshold);
  }

  /** {@return whether values are tagged with their types} */
  public boolean described() {
    return described;
  }

  /** {@return the types that can be packed and unpacked} */
  public Registry registry() {
    return registry;
  }

  boolean sixPlaceFloats() {
    return sixPlaceFloats;
  }

  int initialSize() {
    return initialSize;
  }

  int threshold() {
    return threshold;
  }

  String mode() {
    return described ? "described" : "non-described";
  }

  /** {@return the mode and settings, for people} */
  @Override
  public String toString() {
    return mode()
        + (sixPlaceFloats ? ", six-place floats" : "")
        + (", doubling from " + initialSize + " to " + threshold + " bytes");
  }
}
