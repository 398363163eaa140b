package dev.convene.runtime.os.probe;

import dev.convene.fuzz.TextTarget;
import dev.convene.runtime.core.inspect.StackFrame;
import java.util.List;

/** What an addr2line prints for the frames of a crash, as far as their summary. */
public final class CrashLines implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        0x0000000000001139
        inner inlined at /a/x.c:9:3 in main
        /a/x.c:4:12
        PMPI_Recv@@V1
        /a/x.c:9 (discriminator 2)
        0x20
        ??
        ??:0
        """);
  }

  @Override
  public boolean read(String text) {
    var known = Addr2line.parse(text.lines().toList(), "/a/x", true);
    known.values().forEach(frames -> StackFrame.fold(frames, ""));
    return !known.isEmpty();
  }
}
