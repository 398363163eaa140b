package dev.convene.interop.release;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What {@code mvn install} builds from a fresh clone. One build serves all tests of a run. */
final class Release {
  static final Duration BUILD_LIMIT = Duration.ofMinutes(30);

  /** Maven, with a copy of the developer's local repository that lacks only Convene. */
  private static final String MAVEN =
      """
      . "$1/scripts/toolchain.sh"; require_toolchain
      mkdir -p "$2"
      find ~/.m2/repository -mindepth 1 -maxdepth 1 ! -name dev -exec ln -sfn {} "$2" ';'
      maven --quiet -Dmaven.repo.local="$2" "${@:3}"
      """;

  private static @Nullable Release shared;

  private final Sandbox ownSandbox = new Sandbox();

  private Release() {
    Runtime.getRuntime().addShutdownHook(new Thread(ownSandbox::close));
    ownSandbox.command("git", "clone", "-q", "file://" + Checkout.ROOT, "building").run().expect(0);
    maven(ownSandbox, "-f", "building", "-Dmaven.test.skip", "-pl", "dist", "-am", "install");
    // A package that holds a path of its build must fail the tests.
    ownSandbox.command("mv", "building", checkout()).run().expect(0);
  }

  static synchronized Release shared() {
    if (shared == null) {
      shared = new Release();
    }
    return shared;
  }

  /** The clone. The packages are in its {@code target}. */
  Path checkout() {
    return ownSandbox.file("clone");
  }

  /** The local Maven repository that has the libraries. */
  Path repository() {
    return ownSandbox.file("repository");
  }

  void maven(Sandbox sandbox, Object... arguments) {
    sandbox
        .shell(MAVEN)
        .with(Checkout.ROOT, repository())
        .with(arguments)
        .env(System.getenv())
        .limit(BUILD_LIMIT)
        .run()
        .expect(0);
  }
}
