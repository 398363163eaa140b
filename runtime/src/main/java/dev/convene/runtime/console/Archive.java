package dev.convene.runtime.console;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.linux.Outlet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The files that output is kept in. Only a few are open at a time, however many ranks there are.
 */
final class Archive {
  private static final int MAX_OPEN = 8;

  private final Scribe scribe;
  private final Map<String, Page> pages = new HashMap<>();

  // These belong to the scribe's thread.
  private final SequencedMap<String, Outlet> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<String> made = new HashSet<>();

  Archive(Consumer<Failure> broken) {
    scribe = new Scribe(broken);
  }

  /** The page of this name. If it is new, its file is made or emptied. */
  Page page(String path, Supplier<Format> format) {
    return pages.computeIfAbsent(
        path,
        name -> {
          Page page = new Page(scribe, bytes -> outlet(path).write(bytes), format.get());
          page.write(page.format()::begin, () -> {});
          return page;
        });
  }

  /** Runs work when all that was given is written. */
  void close(Runnable then) {
    if (pages.isEmpty()) {
      then.run();
    } else {
      scribe.write(nothing -> closeDownTo(0), out -> {}, then);
    }
  }

  private Outlet outlet(String path) throws JobException {
    Outlet outlet = open.get(path);
    if (outlet == null) {
      closeDownTo(MAX_OPEN - 1);
      outlet = Outlet.open(path, made.add(path));
      open.put(path, outlet);
    }
    return outlet;
  }

  private void closeDownTo(int count) throws JobException {
    while (open.size() > count) {
      open.pollFirstEntry().getValue().close();
    }
  }
}
