package mpi;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sends that the program no longer waits for: buffered ones, and those whose request it has freed.
 * A buffered send has a copy of its own, and the attached buffer only bounds the sum of the copies.
 */
final class DetachedSends {
  /** Open MPI sends a message up to this size without the attached buffer, so programs omit it. */
  private static final int UNCOUNTED_BYTES = 4096;

  /** A send, and the room that it takes in the attached buffer. */
  private record Send(Comm owner, dev.convene.comm.Request request, long room) {}

  private static final ArrayDeque<Send> SENDS = new ArrayDeque<>();
  private static byte @Nullable [] attached;
  private static long used;

  private DetachedSends() {}

  static synchronized void attach(byte[] buffer) {
    if (attached != null) {
      throw new MpiError(MPI.ERR_BUFFER, "a buffer is already attached");
    }
    attached = buffer;
  }

  static byte @Nullable [] detach() {
    await(send -> send.room() > 0);
    synchronized (DetachedSends.class) {
      byte[] buffer = attached;
      attached = null;
      return buffer;
    }
  }

  static void sendBuffered(Comm owner, Items data, int destination, int tag) {
    long room = data.bytes <= UNCOUNTED_BYTES ? 0 : data.bytes;
    reserve(room);
    try {
      Object copy = Items.typed(data.copy(), data.map.primitive);
      add(new Send(owner, owner.delegate().sendAsync(copy, destination, tag), room));
    } catch (RuntimeException e) {
      release(room);
      throw e;
    }
  }

  static void add(Comm owner, dev.convene.comm.Request freed) {
    add(new Send(owner, freed, 0));
  }

  static void awaitAll() {
    await(_ -> true);
  }

  static void awaitOn(Comm owner) {
    await(send -> send.owner().equals(owner));
  }

  private static synchronized void add(Send send) {
    SENDS.add(send);
    while (!SENDS.isEmpty() && SENDS.getFirst().request().isDone()) {
      used -= SENDS.removeFirst().room();
    }
  }

  private static synchronized void reserve(long room) {
    long capacity = attached == null ? 0 : attached.length;
    if (room > 0 && used + room > capacity) {
      dropFinished();
      if (used + room > capacity) {
        throw new MpiError(
            MPI.ERR_BUFFER,
            "a buffered send of %d bytes does not fit: MPI.attachBuffer gave %d, and %d are in use"
                .formatted(room, capacity, used));
      }
    }
    used += room;
  }

  private static synchronized void release(long room) {
    used -= room;
  }

  /** Waits without the lock, so that other threads can send. */
  private static void await(Predicate<Send> chosen) {
    List<Send> sends;
    synchronized (DetachedSends.class) {
      sends = List.copyOf(SENDS);
    }
    try {
      for (Send send : sends) {
        if (chosen.test(send)) {
          send.request().await();
        }
      }
    } finally {
      dropFinished();
    }
  }

  private static synchronized void dropFinished() {
    for (Iterator<Send> each = SENDS.iterator(); each.hasNext(); ) {
      Send send = each.next();
      if (send.request().isDone()) {
        used -= send.room();
        each.remove();
      }
    }
  }
}
