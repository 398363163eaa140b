package dev.convene.interop.rank;

import dev.convene.pmix.Pmix;

/** Joins its job, and exits without closing its client. */
public final class NeverCloses {
  private NeverCloses() {}

  public static void main(String[] arguments) {
    try (Pmix pmix = Pmix.connect()) {
      pmix.fence();
      System.exit(0);
    }
  }
}
