package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.RawText;
import dev.convene.fuzz.FakeStorage;
import dev.convene.fuzz.TextTarget;
import java.util.List;

/**
 * The files in which a Node looks for out-of-memory kills. An empty line parts the process's
 * cgroups, its mounts, a cgroup's events and its limit.
 */
public final class CgroupFiles implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        "0::/a/b\n\n30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n\noom 1\noom_kill 2\n\n4096\n",
        "4:cpu,memory:/a\n0::/\n\n40 36 0:36 /a /m rw - cgroup cgroup rw,memory\n\noom_kill 0\n\nmax\n");
  }

  @Override
  public boolean read(String text) {
    String[] files = (text + "\n\n".repeat(3)).split("\n\n", -1);
    OomKills kills = new OomKills(FakeStorage.of(path -> RawText.encode(files[indexOf(path)])));
    var _ = kills.limit();
    return kills.count() >= 0;
  }

  private static int indexOf(String path) {
    return switch (path.substring(path.lastIndexOf('/') + 1)) {
      case "cgroup" -> 0;
      case "mountinfo" -> 1;
      case "memory.events", "memory.oom_control" -> 2;
      default -> 3;
    };
  }
}
