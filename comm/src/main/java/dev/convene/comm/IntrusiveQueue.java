package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/**
 * A linked queue whose items hold the links, so that it never allocates. An item is in at most one
 * queue.
 */
final class IntrusiveQueue<T extends IntrusiveQueue.Item<T>> {
  /** The superclass of a queue's items. */
  abstract static class Item<T extends Item<T>> {
    @Nullable T next;
  }

  private @Nullable T first;
  private @Nullable T last;
  private int size;

  @Nullable T first() {
    return first;
  }

  boolean isEmpty() {
    return first == null;
  }

  int size() {
    return size;
  }

  void add(T item) {
    if (last == null) {
      first = item;
    } else {
      last.next = item;
    }
    last = item;
    size++;
  }

  @Nullable T poll() {
    T item = first;
    if (item != null) {
      remove(item);
    }
    return item;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean remove(T item) {
    T before = null;
    for (T each = first; each != null; before = each, each = each.next) {
      if (each == item) {
        if (before == null) {
          first = item.next;
        } else {
          before.next = item.next;
        }
        if (item.next == null) {
          last = before;
        }
        item.next = null;
        size--;
        return true;
      }
    }
    return false;
  }
}
