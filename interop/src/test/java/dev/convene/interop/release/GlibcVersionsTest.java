package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** All that the project compiles needs no symbol newer than those of glibc 2.17. */
@Sandboxed
class GlibcVersionsTest {
  @Test
  void entryPointAndLibrariesNeedOnlyGlibc217(Sandbox sandbox) {
    assertNeedsOnlyGlibc217(sandbox, Checkout.INSTALLED, System.getProperty("os.arch"));
  }

  @Test
  void newerSymbolIsRefused(Sandbox sandbox) {
    compileLibraryForGlibc225(sandbox, "new.so");

    Outcome check = check(sandbox).with("new.so").run().expect(1);

    assertThat(check.notices()).containsExactly("convene: new.so needs glibc 2.25, not 2.17");
  }

  @Test
  void fileThatIsNoBinaryIsRefused(Sandbox sandbox) {
    sandbox.write("script", "#!/bin/sh\n");

    assertThat(check(sandbox).with("script").run().expect(1).stderr()).contains("script");
  }

  static void assertNeedsOnlyGlibc217(Sandbox sandbox, Path installation, String architecture) {
    check(sandbox)
        .with(installation.resolve("bin/convene"))
        .with(installation.resolve("lib/libconvene-" + architecture + ".so"))
        .with(installation.resolve("lib/libconvene-trace.so"))
        .with(installation.resolve("lib/libconvene-pmi.so"))
        .with(installation.resolve("lib/libconvene-backtrace.so"))
        .with(installation.resolve("lib/convene-hwloc"))
        .run()
        .expect(0);
  }

  /** The library calls {@code getentropy}, which came with glibc 2.25. */
  static void compileLibraryForGlibc225(Sandbox sandbox, String library) {
    sandbox.write("new.c", "#include <unistd.h>\nint fill(char *c) { return getentropy(c, 1); }\n");
    sandbox
        .command(Peers.debian("/usr/bin/gcc"), "-shared", "-fPIC", "new.c", "-o", library)
        .run()
        .expect(0);
  }

  private static Command check(Sandbox sandbox) {
    return sandbox.command(Checkout.ROOT.resolve("scripts/check-glibc"));
  }
}
