package dev.convene.runtime.core;

/** Runs work after a given number of ticks. If the number is zero, the work runs at once. */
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
