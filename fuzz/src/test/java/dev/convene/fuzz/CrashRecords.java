package dev.convene.fuzz;

import dev.convene.runtime.core.inspect.CrashRecord;
import java.util.List;

/** The file that a crashing rank writes, perhaps with damaged memory. */
final class CrashRecords implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        convene-crash 1
        process 64 63 64 b 3b9aca00
        fault b 1 0 8 401010 7ffc0000
        frame 7f0000001234 0 7f0000000000
        frame 401010 1 400000
        frame 401100 0 400000
        maps
        00400000-00402000 r-xp 00000000 08:01 12 /a b/app
        7f0000000000-7f0000002000 r-xp 00000000 08:01 13 /lib/libc.so.6
        7ffc0000-7ffd0000 rw-p 00000000 00:00 0 [stack]
        """);
  }

  @Override
  public boolean read(String text) {
    return CrashRecord.parse(text).map(CrashRecord::describeFault).isPresent();
  }
}
