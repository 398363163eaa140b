package dev.convene.runtime.core.platform;

/**
 * The memory that a process may keep for its jobs. Each job has an {@link Account} for each use.
 *
 * <p>An account may hold up to three times what would then be left free. So one account gets at
 * most three quarters, the greedy are stopped first, and a modest job still finds room. Its first
 * {@link #FLOOR} bytes are always granted.
 *
 * <p>Any thread may use it, since the pools of one JVM share it. Each has a {@link #view}.
 */
public final class MemoryBudget {
  public static final int FLOOR = 256 << 10;
  private static final int SHARE = 3;

  private final long limit;

  /** The budget of which this is a view, or else itself. It guards all fields. */
  private final MemoryBudget whole;

  private long used;
  private long peak;
  private boolean viewClosed;

  public MemoryBudget(long limit) {
    this.limit = limit;
    whole = this;
  }

  private MemoryBudget(MemoryBudget whole) {
    limit = whole.limit;
    this.whole = whole;
  }

  /** The same budget, for a pool whose accounts must all be closed at once when it ends. */
  public MemoryBudget view() {
    return new MemoryBudget(whole);
  }

  /** Closes all accounts of a view. */
  public void close() {
    synchronized (whole) {
      count(-used);
      viewClosed = true;
    }
  }

  private void count(long bytes) {
    used += bytes;
    if (!whole.equals(this)) {
      whole.used += bytes;
    }
    whole.peak = Math.max(whole.peak, whole.used);
  }

  /** An account for what a job cannot do without, such as its keys. */
  public Account account() {
    return new Account(limit);
  }

  /** An account for output, which can always wait. It leaves half of the budget to the others. */
  public Account outputAccount() {
    return new Account(limit / 2);
  }

  /** The reason for a refusal on this host. */
  public String shortage(String host) {
    return "memory is short on " + host + ", where all jobs share " + (limit >> 20) + " MiB";
  }

  public long used() {
    synchronized (whole) {
      return whole.used;
    }
  }

  public long peak() {
    synchronized (whole) {
      return whole.peak;
    }
  }

  /** The memory that one user of the budget holds. */
  public final class Account {
    private final long ceiling;
    private long held;
    private boolean closed;

    private Account(long ceiling) {
      this.ceiling = ceiling;
    }

    /** Takes memory, unless it is short. */
    public boolean tryTake(long bytes) {
      synchronized (whole) {
        long wanted = held + bytes;
        if (bytes > 0 && wanted > FLOOR && wanted > SHARE * (ceiling - whole.used - bytes)) {
          return false;
        }
        take(bytes);
        return true;
      }
    }

    /** Counts memory that is in use already. */
    public void take(long bytes) {
      synchronized (whole) {
        if (!closed && !viewClosed) {
          held += bytes;
          count(bytes);
          assert held >= 0 : "an account has given back more than it took";
        }
      }
    }

    public void give(long bytes) {
      take(-bytes);
    }

    public long held() {
      synchronized (whole) {
        return held;
      }
    }

    /** Gives everything back. Later calls count for nothing. */
    public void close() {
      synchronized (whole) {
        give(held);
        closed = true;
      }
    }
  }
}
