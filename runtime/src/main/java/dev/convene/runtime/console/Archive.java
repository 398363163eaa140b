package dev.convene.runtime.console;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.linux.Outlet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The files that one job's output is kept in. Only a few are open at a time, however many ranks
 * there are.
 */
final class Archive {
  private static final int MAX_OPEN = 8;

  private final Scribe scribe;
  private final int mode;
  private final Scribe.Receipt unheeded;
  private final Map<String, Page> pages = new ConcurrentHashMap<>();

  // These belong to the scribe's thread.
  private final SequencedMap<String, Outlet> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<String> made = new HashSet<>();

  Archive(Scribe scribe, int mode, Scribe.Receipt unheeded) {
    this.scribe = scribe;
    this.mode = mode;
    this.unheeded = unheeded;
  }

  /** The page of this name. If it is new, its file is made or emptied. */
  Page page(String path) {
    return pages.computeIfAbsent(
        path,
        name -> {
          Page page = new Page(scribe, bytes -> outlet(path).write(bytes), false);
          page.write(out -> {}, unheeded);
          return page;
        });
  }

  /** Closes the files once all that was given is written. */
  void close(Scribe.Receipt receipt) {
    if (pages.isEmpty()) {
      receipt.written().run();
    } else {
      scribe.write(nothing -> closeDownTo(0), out -> {}, receipt);
    }
  }

  private Outlet outlet(String path) throws JobException {
    Outlet outlet = open.get(path);
    if (outlet == null) {
      closeDownTo(MAX_OPEN - 1);
      outlet = Outlet.open(path, made.add(path), mode);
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
