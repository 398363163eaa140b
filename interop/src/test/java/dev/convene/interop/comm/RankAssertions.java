package dev.convene.interop.comm;

import dev.convene.comm.CommException;
import dev.convene.comm.Communicator;
import java.util.Arrays;
import java.util.Objects;

/** Assertions for ranks, which have no test library. */
final class RankAssertions {
  private RankAssertions() {}

  static void same(Object actual, Object wanted, String what) {
    if (!Objects.deepEquals(actual, wanted)) {
      throw new AssertionError(what + ": expected " + show(wanted) + " but got " + show(actual));
    }
  }

  static void check(boolean holds, String what) {
    same(holds, true, what);
  }

  static <T extends Throwable> T throwing(Class<T> type, String text, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException e) {
      if (!type.isInstance(e) || !e.getMessage().contains(text)) {
        throw new AssertionError("expected " + type.getSimpleName() + " with '" + text + "'", e);
      }
      return type.cast(e);
    }
    throw new AssertionError("nothing was thrown; expected '" + text + "'");
  }

  static void failing(CommException.Reason reason, String text, Runnable action) {
    same(throwing(CommException.class, text, action).reason(), reason, text);
  }

  static void passed(Communicator world) {
    System.out.println("rank " + world.rank() + " of " + world.size() + " on " + world.host());
  }

  private static String show(Object value) {
    String text = Arrays.deepToString(new Object[] {value});
    return text.substring(0, Math.min(text.length(), 300));
  }
}
