package dev.convene.trace.source;

import dev.convene.fuzz.TextTarget;
import java.io.IOException;
import java.util.List;

/** What addr2line prints for a trace's call sites. */
public final class SiteLines implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of("main\n/a/x.c:9 (discriminator 2)\n??\n??:?\n");
  }

  @Override
  public boolean read(String text) {
    try {
      return Addr2line.parse(text.lines().toList(), 2).getFirst().line() > 0;
    } catch (IOException refusal) {
      return false;
    }
  }
}
