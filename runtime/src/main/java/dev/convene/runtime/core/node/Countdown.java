package dev.convene.runtime.core.node;

/** Runs work when it has been ticked so many times, which may be none. */
public final class Countdown {
  private final Runnable work;
  private int left;

  public Countdown(int count, Runnable work) {
    this.work = work;
    left = count;
    if (count == 0) {
      work.run();
    }
  }

  public void tick() {
    if (--left == 0) {
      work.run();
    }
  }
}
