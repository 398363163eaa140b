package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.pool.Pool;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * A program that embeds a pool gets the JNI library from beside the runtime's jar, or out of it.
 */
@Sandboxed
class EmbeddingTest {
  private static final String PROGRAM =
      """
      import dev.convene.runtime.job.JobSpec;
      import dev.convene.runtime.pool.Pool;

      void main() {
        try (Pool pool = Pool.local()) {
          JobSpec spec = JobSpec.of("sh", "-c", "echo of $CONVENE_SIZE").ranks(2).oversubscribe();
          pool.submit(spec, output -> System.out.print(output.text())).await();
        }
      }
      """;

  @Test
  void theJarsAloneSuffice(Sandbox sandbox) {
    Outcome run = embed(sandbox, "mkdir unpack");

    assertThat(run.expect(0).lines()).containsExactly("of 2", "of 2");
    assertThat(sandbox.file("unpack")).isEmptyDirectory();
  }

  @Test
  void aJobHasAClassPathAndJvmOptions(Sandbox sandbox) {
    Outcome run =
        sandbox
            .command(Programs.java(SubmitsClass.class.getName()))
            .with(Programs.jar(PrintsWord.class))
            .run();

    assertThat(run.expect(0).lines()).containsExactly("given of 2", "given of 2");
  }

  /** Runs {@link PrintsWord} from the jar that its argument names. */
  public static final class SubmitsClass {
    private SubmitsClass() {}

    public static void main(String[] arguments) throws JobException {
      JobSpec spec =
          JobSpec.of(PrintsWord.class.getName())
              .classPath(Path.of("absent"), Path.of(arguments[0]))
              .jvmOption("-Dword=given")
              .java(Path.of(System.getProperty("java.home")))
              .ranks(2)
              .oversubscribe();
      try (Pool pool = Pool.local()) {
        JobResult result = pool.submit(spec, output -> System.out.print(output.text())).await();
        System.err.println(result.message());
      }
    }
  }

  /** A rank that prints a property and the size of its job. */
  public static final class PrintsWord {
    private PrintsWord() {}

    public static void main(String[] arguments) {
      System.out.println(System.getProperty("word") + " of " + System.getenv("CONVENE_SIZE"));
    }
  }

  @Test
  void aLibraryBesideTheJarIsNotUnpacked(Sandbox sandbox) {
    Outcome run = embed(sandbox, "cp \"$lib\"/libconvene-*.so 'the jars'");

    assertThat(run.expect(0).lines()).containsExactly("of 2", "of 2");
  }

  @Test
  void aMissingDirectoryIsNamed(Sandbox sandbox) {
    assertThat(embed(sandbox, "true").expect(1).stderr())
        .contains("no file can be made in unpack", "-Dconvene.native.dir=DIR");
  }

  @Test
  void aNoexecDirectoryIsNamed(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can mount");

    Outcome run =
        embed(sandbox, "mkdir unpack; mount -t tmpfs -o noexec tmpfs unpack", "unshare", "--mount");

    assertThat(run.expect(1).stderr())
        .contains("unpack is mounted noexec", "-Dconvene.native.dir=DIR");
  }

  private static Outcome embed(Sandbox sandbox, String setUp, Object... wrapper) {
    sandbox.write("Main.java", PROGRAM);
    String script =
        """
        set -e; lib=$1/lib; mkdir 'the jars'; cp "$lib"/convene-{buffer,pmix,runtime}.jar 'the jars'; eval "$2"
        exec "$1/runtime/bin/java" -XX:-UsePerfData -XX:TieredStopAtLevel=1 --enable-native-access=ALL-UNNAMED \\
          -Dconvene.native.dir=unpack -cp 'the jars/*' Main.java
        """;
    return sandbox.command(wrapper).script(script).with(Checkout.INSTALLED, setUp).run();
  }
}
