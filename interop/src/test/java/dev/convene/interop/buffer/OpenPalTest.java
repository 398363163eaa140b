package dev.convene.interop.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random buffers go from Java to Debian's libopen-pal, and come back as it packs them. */
@Sandboxed
class OpenPalTest {
  private static final Registry REGISTRY = Registry.BUILT_IN.with(RandomValues.PARTICLE);

  @Test
  void bothHaveTheSameTypes(Sandbox sandbox) {
    assertThat(echo(sandbox).run().expect(0).lines())
        .containsExactlyElementsOf(
            Registry.BUILT_IN.types().stream()
                .map(type -> type.id() + " OPAL_" + type + " " + type.isStructured())
                .toList());
  }

  @ParameterizedTest
  @CsvSource({"described, 1", "described, 2", "non-described, 3", "non-described, 4"})
  void bothWays(String mode, long seed, Sandbox sandbox) throws IOException {
    Format format =
        (mode.equals("described") ? Format.DESCRIBED : Format.NON_DESCRIBED).withRegistry(REGISTRY);
    List<Type<?>> types = new ArrayList<>();
    REGISTRY.types().forEach(type -> types.addAll(Collections.nCopies(100, type)));
    // The C library loses node statistics when it unpacks them.
    types.removeIf(Types.NODE_STAT::equals);
    Collections.shuffle(types, new Random(seed));
    RandomValues random = new RandomValues(seed);
    Buffer exact = new Buffer(format);
    Buffer sixPlaces = new Buffer(format.withSixPlaceFloats());
    types.forEach(type -> pack(random, type, exact, sixPlaces));
    Files.write(sandbox.file("in"), exact.toByteArray());

    Outcome c =
        echo(sandbox).with(mode, "in", "out").with(types.stream().map(Type::id).toArray()).run();

    assertThat(c.expect(0).lines()).as("the fields that C saw").isEqualTo(random.fields());
    byte[] written = Files.readAllBytes(sandbox.file("out"));
    assertThat(written).as("the bytes that C wrote").isEqualTo(sixPlaces.toByteArray());
    Buffer back = new Buffer(format).load(written);
    types.forEach(type -> assertSameItem(type, back, exact));
    assertThat(back.remaining()).isZero();
  }

  private static <T> void pack(RandomValues random, Type<T> type, Buffer first, Buffer second) {
    List<T> values = random.values(type);
    first.packAll(type, values);
    second.packAll(type, values);
  }

  /** C rounds floats to six decimal places, so values that differ must agree after rounding. */
  private static <T> void assertSameItem(Type<T> type, Buffer back, Buffer sent) {
    Format lossy = sent.format().withSixPlaceFloats();

    assertThat(new Buffer(lossy).packAll(type, back.unpackAll(type)).unload())
        .as(type.name())
        .isEqualTo(new Buffer(lossy).packAll(type, sent.unpackAll(type)).unload());
  }

  private static Command echo(Sandbox sandbox) {
    Outcome wrapper = sandbox.command(Mpi.OPEN_MPI_4.tool("mpicc"), "--showme:compile").run();
    List<String> flags = new ArrayList<>(List.of(wrapper.expect(0).stdout().strip().split(" +")));
    flags.add("-lopen-pal");
    return sandbox.command(Programs.c("dss_echo", flags));
  }
}
