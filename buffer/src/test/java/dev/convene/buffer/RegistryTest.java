package dev.convene.buffer;

import static dev.convene.buffer.ErrorsTest.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.convene.buffer.BufferException.Reason;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Types of the user's own. */
class RegistryTest {
  record Tree(int weight, List<Tree> children) {}

  static final class Trees implements Codec<Tree> {
    @Override
    public void write(FieldWriter out, Tree tree) {
      out.write(Types.INT32, tree.weight()).writeAll(TREE, tree.children());
    }

    @Override
    public Tree read(FieldReader in) {
      int weight = in.read(Types.INT32);
      if (weight < 0) {
        throw new IllegalArgumentException("a weight is negative");
      }
      return new Tree(weight, in.readAll(TREE));
    }
  }

  private static final Type<Tree> TREE = Type.structured(100, "TREE", new Trees());
  private static final Registry REGISTRY = Registry.BUILT_IN.with(TREE);
  private static final Format FORMAT = Format.DESCRIBED.withRegistry(REGISTRY);
  private static final Tree SMALL = new Tree(1, List.of(new Tree(2, List.of())));

  @Test
  void aTypeGetsEveryOperationFromItsTwoMethods() {
    Buffer buffer = new Buffer(FORMAT).pack(TREE, SMALL);

    assertThat(buffer.peekType()).isSameAs(TREE);
    assertThat(buffer.dump()).contains("0: TREE[1] " + SMALL);
    assertThat(buffer.unpack(TREE)).isEqualTo(SMALL);
    assertThat(TREE.copy(SMALL)).isEqualTo(SMALL).isNotSameAs(SMALL);
    assertThat(TREE.compare(SMALL, TREE.copy(SMALL))).isZero();
    assertThat(TREE.compare(SMALL, new Tree(1, List.of()))).isPositive();
  }

  @Test
  void aRegistryIsAValue() {
    assertThat(REGISTRY.find(100)).contains(TREE);
    assertThat(REGISTRY.find("TREE")).contains(TREE);
    assertThat(REGISTRY.find(256)).isEmpty();
    assertThat(REGISTRY.types()).hasSize(32).endsWith(TREE);
    assertThat(REGISTRY).isEqualTo(Registry.BUILT_IN.with(TREE)).isNotEqualTo(Registry.BUILT_IN);
    assertThat(Registry.BUILT_IN.find("TREE")).isEmpty();
    assertThat(TREE.isStructured()).isTrue();
    assertThat(Type.unstructured(100, "LEAF", new Trees()).isStructured()).isFalse();
  }

  @Test
  void clashesAreErrors() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> REGISTRY.with(Type.structured(100, "BUSH", new Trees())))
        .withMessage("BUSH (id 100) clashes with the registered TREE (id 100)");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> REGISTRY.with(Type.structured(101, "INT32", new Trees())))
        .withMessage("INT32 (id 101) clashes with the registered INT32 (id 9)");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Type.structured(99, "LOW", new Trees()))
        .withMessageContaining("from 100 to 254");
  }

  @Test
  void aBufferKnowsOnlyItsOwnRegistry() {
    Buffer stranger = new Buffer(Format.DESCRIBED).append(new Buffer(FORMAT).pack(TREE, SMALL));

    assertThat(failure(stranger::peekType)).hasMessageEndingWith("found the unknown id 100");
    assertThat(failure(() -> stranger.unpack(TREE))).hasMessageContaining("Format.withRegistry");
    assertThat(failure(() -> stranger.pack(TREE, SMALL)).reason()).isEqualTo(Reason.UNKNOWN_TYPE);
  }

  @Test
  void aCodecsRefusalGetsAnOffset() {
    Buffer buffer = new Buffer(FORMAT).pack(TREE, new Tree(1, List.of(new Tree(-1, List.of()))));

    assertThat(failure(() -> buffer.unpack(TREE)))
        .hasMessage("cannot unpack TREE at byte 17: a weight is negative");
  }

  @Test
  void valuesNestSixtyFourDeep() {
    Tree tree = new Tree(1, List.of());
    for (int depth = 2; depth <= 64; depth++) {
      tree = new Tree(depth, List.of(tree));
    }
    Tree tooDeep = new Tree(65, List.of(tree));

    assertThat(new Buffer(FORMAT).pack(TREE, tree).unpack(TREE)).isEqualTo(tree);
    assertThat(failure(() -> new Buffer(FORMAT).pack(TREE, tooDeep)))
        .hasMessageContaining("nested more than 64 deep");
  }

  @Test
  void recursionHasALimitBothWays() {
    Tree loop = new Tree(0, new ArrayList<>());
    loop.children().add(loop);
    Buffer buffer = new Buffer(Format.NON_DESCRIBED.withRegistry(REGISTRY));

    assertThat(failure(() -> buffer.pack(TREE, loop)).reason()).isEqualTo(Reason.TOO_DEEP);
    assertThat(buffer.pack(TREE, SMALL).unpack(TREE)).isEqualTo(SMALL);

    // Each level claims 65,536 children, and there are bytes enough for any one such claim.
    buffer.load(HexFormat.of().parseHex("00010000".repeat(100_000)));
    assertThat(failure(() -> buffer.unpackAll(TREE)).reason()).isEqualTo(Reason.TOO_DEEP);
    assertThat(AllocationMeter.of(() -> failure(() -> buffer.unpackAll(TREE))))
        .isLessThan(buffer.remaining());
  }
}
