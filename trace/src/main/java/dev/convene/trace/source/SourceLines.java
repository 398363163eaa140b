package dev.convene.trace.source;

import dev.convene.ranklog.log.CallSite;
import dev.convene.ranklog.log.CallSite.ElfFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Finds the source lines of call sites. It reads a program only if that is still the one that ran.
 */
public final class SourceLines {
  /** For a call whose site is not in the log. */
  public static final SourceLine NOT_RECORDED = SourceLine.unknown("", "no line was recorded");

  private SourceLines() {}

  /** The result has every site. */
  public static Map<CallSite, SourceLine> of(Collection<CallSite> sites) {
    Map<CallSite, SourceLine> lines = new HashMap<>();
    Map<ElfFile, List<CallSite.Address>> byFile = new HashMap<>();
    for (CallSite site : sites) {
      switch (site) {
        case CallSite.Address address ->
            byFile.computeIfAbsent(address.file(), _ -> new ArrayList<>()).add(address);
        case CallSite.Line(String file, int line, String function) ->
            lines.put(
                site,
                line > 0
                    ? new SourceLine(file, line, function, "")
                    : withoutDebugInfo(function, file));
      }
    }
    Addr2line addr2line = new Addr2line();
    byFile.forEach(
        (file, addresses) -> {
          List<SourceLine> found = find(addr2line, file, addresses);
          for (int i = 0; i < addresses.size(); i++) {
            lines.put(addresses.get(i), found.get(i));
          }
        });
    return lines;
  }

  private static List<SourceLine> find(
      Addr2line addr2line, ElfFile file, List<CallSite.Address> sites) {
    String why;
    try {
      Path path = Path.of(file.path());
      if (!Files.isRegularFile(path)) {
        why = file.path() + " is gone, or is not on this host";
      } else if (!isSame(file, path)) {
        why = file.path() + " has changed since the job ran";
      } else {
        // A return address may be in the line after the call.
        return addr2line
            .find(path, sites.stream().map(site -> site.address() - 1).toList())
            .stream()
            .map(
                line ->
                    line.line() > 0
                        ? line
                        : withoutDebugInfo(line.function(), path.getFileName().toString()))
            .toList();
      }
    } catch (IOException | InvalidPathException e) {
      why = "cannot read the lines of " + file.path() + ": " + e.getMessage();
    }
    return Collections.nCopies(sites.size(), SourceLine.unknown("", why));
  }

  /**
   * A build ID also matches a copy of the file, such as this host's copy of a program that ran on
   * another.
   */
  private static boolean isSame(ElfFile file, Path path) throws IOException {
    return file.buildId() != 0
        ? BuildId.of(path) == file.buildId()
        : Files.size(path) == file.size()
            && Files.getLastModifiedTime(path).to(TimeUnit.NANOSECONDS) == file.modified();
  }

  private static SourceLine withoutDebugInfo(String function, String file) {
    return SourceLine.unknown(function, file + " has no line numbers, so build it with -g");
  }
}
