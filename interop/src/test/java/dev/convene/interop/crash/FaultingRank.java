package dev.convene.interop.crash;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/** Survives the faults that a JVM turns into exceptions, and then crashes in a library. */
public final class FaultingRank {
  private static final int[][] MISSING = new int[1][];

  private FaultingRank() {}

  @SuppressWarnings("restricted")
  public static void main(String[] arguments) throws Throwable {
    long caught =
        Stream.<IntSupplier>of(
                () -> MISSING[0].length, () -> 1 / (arguments.length - 1), () -> descend(0))
            .filter(FaultingRank::fails)
            .count();
    System.out.println("caught " + caught + " of 3");
    var store =
        SymbolLookup.libraryLookup(Path.of(arguments[0]), Arena.global()).findOrThrow("store");
    Linker.nativeLinker().downcallHandle(store, FunctionDescriptor.ofVoid()).invokeExact();
  }

  private static int descend(int depth) {
    return depth < 0 ? 0 : descend(depth + 1) + 1;
  }

  private static boolean fails(IntSupplier action) {
    try {
      var _ = action.getAsInt();
      return false;
    } catch (RuntimeException | StackOverflowError expected) {
      return true;
    }
  }
}
