package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The files that cannot take the release's number from {@code pom.xml} state the same one. */
@Sandboxed
class VersionTest {
  /** The number in a Maven dependency, or in the name of a package. */
  private static final String IN_MANUAL =
      "convene(?:-\\w+</artifactId>\\s*<version>|-\\w+:|-python-|-)(\\d+\\.\\d+\\.\\d+)";

  @Test
  void theCommandThePythonPackageAndTheManualAgree(Sandbox sandbox) throws IOException {
    String release = find(Checkout.ROOT.resolve("pom.xml"), "<revision>(.*)<").getFirst();

    assertThat(sandbox.convene("--version").run().expect(0).lines())
        .containsExactly("convene " + release);
    assertThat(find(Checkout.ROOT.resolve("python/pyproject.toml"), "\nversion = \"(.*)\""))
        .containsExactly(release);
    List<String> stated = new ArrayList<>();
    for (Path page :
        ManualTest.pages().filter(page -> page.getParent().endsWith("docs")).toList()) {
      stated.addAll(find(page, IN_MANUAL));
    }
    assertThat(stated).as("the versions in the manual").containsOnly(release);
  }

  private static List<String> find(Path file, String pattern) throws IOException {
    return Pattern.compile(pattern)
        .matcher(Files.readString(file))
        .results()
        .map(found -> found.group(1))
        .toList();
  }
}
