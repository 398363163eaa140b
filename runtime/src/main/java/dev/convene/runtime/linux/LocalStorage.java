package dev.convene.runtime.linux;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.platform.Storage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** This host's files. */
final class LocalStorage implements Storage {
  private static final int MAX_TEXT = 1 << 20;
  private static final int ATTEMPTS = 3;

  private final Clock clock;
  private final List<String> roots = new ArrayList<>(List.of("/tmp", "/dev/shm"));
  private final int user = Libc.GETEUID.must();
  private final String prefix;
  private final Set<String> swept = new HashSet<>();

  LocalStorage(Clock clock, String host) {
    this.clock = clock;
    // With the host's name, since a lock on a shared file system may not be seen by other hosts.
    prefix = "convene." + host.split("\\.", 2)[0] + "." + Integer.toUnsignedString(user) + ".";
    String preferred = System.getenv("TMPDIR");
    if (preferred != null && preferred.startsWith("/")) {
      roots.addFirst(preferred);
    }
  }

  @Override
  public Optional<String> read(String path) {
    return Descriptors.readFile(path, MAX_TEXT).map(RawText::decode);
  }

  @Override
  public Scratch createScratch() throws JobException {
    for (String root : roots) {
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        var made =
            ScratchFolder.create(root + "/" + prefix + Integer.toHexString((int) Linux.random()));
        if (made.isPresent()) {
          if (swept.add(root)) {
            // Later, so that the ranks do not wait for it.
            clock.after(Duration.ZERO, () -> sweep(root));
          }
          return made.get();
        }
      }
    }
    throw new JobException(
        "cannot make a temporary folder in "
            + String.join(" or ", roots)
            + "; set TMPDIR to one that can be written");
  }

  private void sweep(String root) {
    for (String name : Folders.list(root)) {
      if (name.startsWith(prefix)) {
        ScratchFolder.sweep(root + "/" + name, user);
      }
    }
  }
}
