package dev.convene.runtime.core.node;

import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.plan.hardware.MemoryCgroup;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Sizes;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The kernel's count of out-of-memory kills in the Node's memory cgroup, which its ranks inherit.
 * Each method reads files, so only workers call them.
 */
final class OomKills {
  private static final String COUNTER = "oom_kill ";

  /** Version 1 gives a number near the largest long where there is no limit. */
  private static final int MAX_LIMIT_DIGITS = 18;

  private final Storage storage;
  private @Nullable List<MemoryCgroup> found;

  OomKills(Storage storage) {
    this.storage = storage;
  }

  /** The kills so far, or -1 if the kernel does not count them here. */
  long count() {
    // In version 2, a cgroup without the memory controller is counted in its parent.
    for (MemoryCgroup cgroup : cgroups()) {
      for (String line : text(cgroup.eventsFile()).split("\n", -1)) {
        if (line.startsWith(COUNTER)) {
          return Ranges.number(line.substring(COUNTER.length()));
        }
      }
    }
    return -1;
  }

  /** The lowest memory limit of the cgroup and of those above it, as text. */
  Optional<String> limit() {
    long lowest = Long.MAX_VALUE;
    for (MemoryCgroup cgroup : cgroups()) {
      String limit = text(cgroup.limitFile()).strip();
      if (limit.matches("\\d{1," + MAX_LIMIT_DIGITS + "}")) {
        lowest = Math.min(lowest, Long.parseLong(limit));
      }
    }
    return lowest == Long.MAX_VALUE ? Optional.empty() : Optional.of(Sizes.format(lowest));
  }

  private synchronized List<MemoryCgroup> cgroups() {
    if (found == null) {
      found = MemoryCgroup.of(text("/proc/self/cgroup"), text("/proc/self/mountinfo"));
    }
    return found;
  }

  private String text(String path) {
    return storage.read(path).orElse("");
  }
}
