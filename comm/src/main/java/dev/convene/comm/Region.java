package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/**
 * A named part of the program, which a trace shows beside its calls. In a job that is not traced it
 * costs nothing.
 *
 * <pre>{@code
 * try (Region _ = Region.named("halo exchange")) {
 *   ...
 * }
 * }</pre>
 *
 * <p>Regions may nest. The thread that begins one must close it.
 */
public final class Region implements AutoCloseable {
  private static final Region UNTRACED = new Region(null);

  private @Nullable Runnable end;

  private Region(@Nullable Runnable end) {
    this.end = end;
  }

  /** Begins a region. The trace adds up all regions that have the same name. */
  public static Region named(String name) {
    return CallTracer.ON ? new Region(CallTracer.get().region(name)) : UNTRACED;
  }

  @Override
  public void close() {
    if (end != null) {
      end.run();
      end = null;
    }
  }
}
