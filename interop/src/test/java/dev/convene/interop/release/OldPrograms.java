package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The programs in {@code src/test/release-0.1.0}, compiled against one installation. They were
 * written against that release, and {@code expected} has what they print on it, sorted. Neither may
 * change to suit a later release.
 */
record OldPrograms(Path classes) {
  static final Path FOLDER = Checkout.PROGRAMS.resolve("release-0.1.0");

  /** The files that the release has written. */
  static final Path STORED = FOLDER.resolve("stored");

  static final List<String> NAMES = List.of("UsesBuffer", "UsesPmix", "UsesComm", "UsesPool");

  private static final Path JDK = Path.of(System.getProperty("java.home"), "bin");

  /** Compiles those in {@code programs} and some more sources, and makes the plugin's jar. */
  static OldPrograms compile(Sandbox sandbox, Path installation, Path... more) {
    sandbox.write("classes/META-INF/services/dev.convene.runtime.spi.LaunchPlugin", "Stamp\n");
    sandbox
        .shell(
            """
            "$1/javac" -J-XX:TieredStopAtLevel=1 -cp "$2/lib/*" -d classes "$3"/programs/*.java "${@:4}"
            "$1/jar" cf stamp.jar -C classes Stamp.class -C classes META-INF
            rm -r classes/META-INF classes/Stamp.class
            """)
        .with(JDK, installation, FOLDER)
        .with((Object[]) more)
        .run()
        .expect(0);
    return new OldPrograms(sandbox.file("classes"));
  }

  /** Runs one with an installation, and compares what it prints. */
  void assertRuns(String name, Sandbox sandbox, Path installation) throws IOException {
    Command command =
        switch (name) {
          case "UsesPmix" -> ranks(2, name, sandbox, installation).with(STORED);
          case "UsesComm" -> ranks(3, name, sandbox, installation);
          case "UsesPool" -> alone(name, sandbox, installation).with(plugin());
          default -> alone(name, sandbox, installation).with(STORED);
        };
    assertThat(command.run().expect(0).lines().stream().sorted())
        .as("%s on %s", name, installation)
        .containsExactlyElementsOf(Files.readAllLines(FOLDER.resolve("expected/" + name + ".txt")));
  }

  /** The host has room for ranks that these spawn. */
  Command ranks(int count, String name, Sandbox sandbox, Path installation) {
    return sandbox
        .command(installation.resolve("bin/convene"), "-H", "localhost:4", "-n", count)
        .with("-cp", classes, name);
  }

  Command alone(String name, Sandbox sandbox, Path installation) {
    return sandbox
        .command(JDK.resolve("java"), "-XX:-UsePerfData", "--enable-native-access=ALL-UNNAMED")
        .with("-cp", installation + "/lib/*:" + classes, name);
  }

  Path plugin() {
    return classes.resolveSibling("stamp.jar");
  }
}
