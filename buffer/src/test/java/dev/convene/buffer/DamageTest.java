package dev.convene.buffer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.convene.buffer.BufferException.Reason;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;

/** A cut or a changed byte gives a value or a clear error, and never takes much memory. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class DamageTest extends Generators {
  /** Room for a stack trace and for loading classes. A trusted length would take up to 2 GiB. */
  private static final long MEMORY = 1 << 20;

  @Property(tries = 300)
  void everyCutIsTruncatedUntilTheRestArrives(
      @ForAll("formats") Format format, @ForAll("item") PackedItem<?> item) {
    byte[] bytes = item.packInto(new Buffer(format)).unload();
    Buffer buffer = new Buffer(format);
    for (int length = 0; length < bytes.length; length++) {
      BufferException error =
          catchThrowableOfType(BufferException.class, () -> buffer.unpackAll(item.type()));

      assertThat(error.reason()).isEqualTo(Reason.TRUNCATED);
      assertThat(buffer.remaining()).isEqualTo(length);
      buffer.load(Arrays.copyOfRange(bytes, length, length + 1));
    }
    assertThat(PackedItem.unpack(buffer, item.type()).contents()).isEqualTo(item.contents());
  }

  @Property(tries = 150)
  void everyChangedByteOfRandomItems(
      @ForAll("formats") Format format,
      @ForAll("items") List<PackedItem<?>> items,
      @ForAll byte flip) {
    byte[] bytes = packed(format, items).unload();
    List<Type<?>> types = items.stream().<Type<?>>map(PackedItem::type).toList();
    for (int at = 0; at < bytes.length; at++) {
      survive(format, types, changed(bytes, at, flip));
    }
  }

  @Example
  void everyChangedByteOfTheVectors() throws IOException {
    for (DssVector vector : DssVector.all()) {
      byte[] bytes = vector.bytes();
      for (int at = 0; at < bytes.length; at++) {
        for (int flip : new int[] {0x01, 0x08, 0x7f, 0xff}) {
          survive(vector.format(), List.of(vector.type()), changed(bytes, at, flip));
        }
      }
    }
  }

  @Property(tries = 500)
  void anyTypeMayBeAskedOfAnyItem(
      @ForAll("formats") Format format, @ForAll("item") PackedItem<?> item) {
    byte[] bytes = item.packInto(new Buffer(format)).unload();
    Registry.BUILT_IN.types().forEach(type -> survive(format, List.of(type), bytes));
  }

  private static byte[] changed(byte[] bytes, int at, int flip) {
    byte[] copy = bytes.clone();
    copy[at] ^= (byte) flip;
    return copy;
  }

  private static void survive(Format format, List<Type<?>> types, byte[] bytes) {
    Buffer buffer = new Buffer(format).load(bytes);
    long taken = AllocationMeter.of(() -> unpackOrRefuse(buffer, types, bytes.length));
    if (taken > MEMORY) {
      // Only class loading on first use may explain this, so a second run must allocate less.
      Buffer again = new Buffer(format).load(bytes);
      assertThat(AllocationMeter.of(() -> unpackOrRefuse(again, types, bytes.length)))
          .as(HexFormat.of().formatHex(bytes))
          .isLessThan(MEMORY);
    }
  }

  private static void unpackOrRefuse(Buffer buffer, List<Type<?>> types, int length) {
    if (buffer.format().described()) {
      assertThat(buffer.dump()).startsWith("described buffer of " + length + " bytes\n");
    }
    for (Type<?> type : types) {
      long left = buffer.remaining();
      try {
        buffer.unpackAll(type);
      } catch (BufferException e) {
        assertThat(e.offset()).isBetween(length - left, (long) length);
        assertThat(e.getMessage()).startsWith("cannot unpack " + type + " at byte " + e.offset());
        assertThat(buffer.remaining()).isEqualTo(left);
        return;
      }
    }
  }
}
