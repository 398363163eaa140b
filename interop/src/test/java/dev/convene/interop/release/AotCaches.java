package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.util.List;

/**
 * A JVM ignores an AOT cache that does not match in silence, so tests ask where classes are from.
 */
final class AotCaches {
  private static final String FROM_CACHE = " source: shared objects file";

  private AotCaches() {}

  /**
   * @param convene the command of an installation
   * @param home that installation's directory in the sandbox
   */
  static void assertUsed(Command convene, String home, Sandbox sandbox) {
    sandbox.write("Empty.java", "void main() {}");
    Command rank = convene.with("-n", 1, "--jvm-option", "-Xlog:class+load");
    for (String heap : List.of("-Xmx1g", "-Xmx40g")) {
      assertThat(rank.with("--jvm-option", heap, "Empty.java").run().expect(0).stdout())
          .as(heap)
          .contains("dev.convene.comm.Communicator" + FROM_CACHE);
    }

    // The file may be a hard link into a package cache, so sed replaces it.
    String options = home + "/conf/jvm.options";
    sandbox.command("sed", "-i.kept", "$a -Xlog:class+load:file=loaded", options).run().expect(0);
    convene.with("-n", 1, "true").run().expect(0);
    sandbox.command("mv", options + ".kept", options).run().expect(0);
    assertThat(sandbox.file("loaded")).content().contains("dev.convene.cli.Main" + FROM_CACHE);
  }
}
