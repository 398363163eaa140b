package dev.convene.interop.stalls;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Path;

/** Where a test's ranks run: on the Head's host, or on one that it reaches by ssh. */
enum Where {
  HERE,
  REMOTE;

  String host() {
    return this == HERE ? Host.NAME : "host2";
  }

  /** The option for a pool of that one host. */
  String hosts(int slots) {
    return "-H " + (this == HERE ? "localhost" : host()) + ":" + slots;
  }

  /** A command on the Head's host. */
  Command command(Sandbox sandbox) {
    return this == HERE ? sandbox.command() : Cluster.shared().on("host1", sandbox);
  }

  /** The command under test, with words that are split at blanks. */
  Command convene(Sandbox sandbox, String words) {
    return command(sandbox).with("convene").with((Object[]) words.split(" ", -1));
  }

  /**
   * The same, but Convene's process on the ranks' host first runs a script, in a mount namespace of
   * its own.
   */
  Command conveneAfter(Sandbox sandbox, String script, String words) {
    String text =
        """
        #!/usr/bin/env -S unshare --mount bash -e
        %s
        exec %s "$@"
        """
            .formatted(script, Checkout.INSTALLED.resolve("bin/convene"));
    Path wrapper = sandbox.writeProgram("wrapper", text);
    assumeTrue(Host.isRoot(), "only root can mount");
    return (this == HERE
            ? sandbox.command(wrapper)
            : convene(sandbox, "--remote-convene " + wrapper))
        .with((Object[]) words.split(" ", -1));
  }

  /** Convene's process on the ranks' host. */
  ProcessHandle node(Sandbox sandbox) {
    return (this == HERE
            ? sandbox.processes("convene")
            : Cluster.shared().processes(host(), sandbox, "convene"))
        .getFirst();
  }

  void awaitNothingLeft(Sandbox sandbox) {
    if (this == REMOTE) {
      Cluster.shared().awaitNothingLeft(sandbox);
    }
    sandbox.awaitNoProcess();
    sandbox.assertNothingLeft();
  }
}
