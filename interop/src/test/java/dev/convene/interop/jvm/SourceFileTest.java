package dev.convene.interop.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A {@code .java} file is compiled once on each host, and runs as in the JDK's source-file mode.
 */
@Sandboxed
class SourceFileTest {
  private static final String WRONG = "void main() { int number = \"text\"; }";
  private static final String ERROR = "App.java:1: error: incompatible types";

  @Test
  void aProgramHasItsTreeItsClassPathAndItsArguments(Sandbox sandbox) {
    sandbox.write(
        "src/p/Renamed.java",
        """
        package p;
        class First {}
        public class Renamed {
          void main(String[] words) throws Exception {
            var type = getClass();
            IO.println(String.join("|", System.getenv("CONVENE_RANK"), words[0], words[1], q.Used.name(),
                Class.forName("q.Named$Inner").getSimpleName(),
                new String(type.getResourceAsStream("beside.txt").readAllBytes()),
                new String(type.getResourceAsStream("/on-path.txt").readAllBytes()),
                "" + type.getResourceAsStream("Renamed.class").read(),
                System.getProperty("jdk.launcher.sourcefile")));
          }
        }
        """);
    sandbox.write(
        "src/q/Used.java",
        "package q; public class Used { public static String name() { return \"used\"; } }");
    sandbox.write("src/q/Named.java", "package q; class Named { class Inner {} }");
    sandbox.write("src/p/Unused.java", "not Java");
    sandbox.write("src/p/beside.txt", "beside");
    sandbox.write("lib/on-path.txt", "on the path");

    Outcome job = sandbox.convene("-n 2 -cp lib src/p/Renamed.java").with("a b", "@c").run();

    String rest = "|a b|@c|used|Inner|beside|on the path|202|" + sandbox.file("src/p/Renamed.java");
    assertThat(job.expect(0).lines()).containsExactlyInAnyOrder(0 + rest, 1 + rest);
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @Test
  void oneRankCompilesAndWarnsAndAChangeIsSeen(Sandbox sandbox) {
    String program =
        """
        void main() {
          new Date(1, 2, 3);
          IO.println("%s " + (Thread.currentThread().getContextClassLoader() == getClass().getClassLoader()));
        }
        """;
    sandbox.write("App.java", program.formatted("old"));
    Outcome job = sandbox.convene("-n 3 --jvm-option -Xlog:class+init:file=log.%p App.java").run();

    assertThat(job.expect(0).lines()).containsExactly("old true", "old true", "old true");
    assertThat(job.stderr()).containsOnlyOnce("App.java:2: warning: [deprecation]");
    assertThat(
            sandbox
                .shell("grep -l \"Initializing 'com/sun/tools/javac/jvm/Gen'\" log.*")
                .run()
                .lines())
        .hasSize(1);

    sandbox.write("App.java", program.formatted("new"));
    assertThat(sandbox.convene("-n 1 App.java").run().expect(0).lines())
        .containsExactly("new true");
  }

  @Test
  void errorsAreShownOnceAcrossHosts(Sandbox sandbox) {
    sandbox.write("App.java", WRONG);
    Cluster cluster = Cluster.shared();

    Outcome job =
        cluster.convene(sandbox, "-H host1:2,host2:2 --keep-going --stage-program App.java").run();

    assertThat(job.expect(1).stderr())
        .containsOnlyOnce(ERROR)
        .contains("rank 0 on host1 exited", "rank 3 on host2 exited");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void anExceptionHasTheProgramsLinesAndNoOthers(Sandbox sandbox) {
    sandbox.write("App.java", "void main() {\n  throw new IllegalStateException(\"why\");\n}");

    assertThat(sandbox.convene("-n 1 App.java").run().expect(1).stderr())
        .startsWith(
            """
            Exception in thread "main" java.lang.IllegalStateException: why
            \tat App.main(App.java:2)
            convene: rank 0\
            """);
  }

  @Test
  void theCompilerFollowsTheJvmsOptions(Sandbox sandbox) {
    sandbox.write(
        "App.java",
        """
        void main() {
          IO.println(jdk.incubator.vector.IntVector.SPECIES_128.length() + StableValue.of("!").orElseThrow());
        }
        """);

    Outcome job =
        sandbox
            .convene("-n 2 --jvm-option --add-modules=jdk.incubator.vector App.java")
            .env("JDK_JAVA_OPTIONS", "--enable-preview")
            .run();

    assertThat(job.expect(0).lines()).containsExactly("4!", "4!");
    assertThat(job.stderr()).doesNotContain("Note:");
  }

  @Test
  @Tag("long")
  void aProgramRunsWithATmpdirThatItsLocaleCannotName(Sandbox sandbox) {
    sandbox.write("App.java", "void main() { IO.println(System.getenv(\"CONVENE_SIZE\")); }");
    String script =
        "export LC_ALL=C TMPDIR=$TMPDIR/$(printf '\\303\\251'); mkdir $TMPDIR"
            + " && convene -n 1 App.java && rmdir $TMPDIR";

    assertThat(sandbox.shell(script).run().expect(0).lines()).containsExactly("1");
  }

  @Test
  @Tag("long")
  void aProgramMayHaveClassesInThePackageMpi(Sandbox sandbox) {
    sandbox.write(
        "mpi/App.java",
        """
        package mpi;
        class App {
          public static void main(String[] words) throws MPIException {
            MPI.Init(words);
            IO.println(new Status("own").text() + MPI.COMM_WORLD.getSize());
            MPI.Finalize();
          }
        }
        """);
    sandbox.write("mpi/Status.java", "package mpi; record Status(String text) {}");

    assertThat(sandbox.convene("-n 2 mpi/App.java").run().expect(0).lines())
        .containsExactly("own2", "own2");
  }

  @Test
  @Tag("long")
  void aProgramWithNoMainIsRefusedOnce(Sandbox sandbox) {
    sandbox.write("App.java", "class App { private static void main(String[] words) {} }");

    assertThat(sandbox.convene("-n 3 App.java").run().expect(1).stderr())
        .containsOnlyOnce("App.java has no main method");
  }

  @Test
  @Tag("long")
  void aModuleAndAnOlderSourceLevelAreLeftToTheJdk(Sandbox sandbox) {
    sandbox.write("m/module-info.java", "module m { requires dev.convene.comm; }");
    String main = "public static void main(String[] words) { System.out.println(%s); }";
    sandbox.write(
        "m/p/App.java", "package p; class App {" + main.formatted("App.class.getModule()") + "}");
    sandbox.write("Old.java", "class Old {" + main.formatted("17") + "}");

    assertThat(sandbox.convene("-n 1 m/p/App.java").run().expect(0).lines())
        .containsExactly("module m");
    assertThat(sandbox.convene("-n 1 --jvm-option --source=17 Old.java").run().expect(0).lines())
        .containsExactly("17");
  }

  @Test
  @Tag("long")
  void eachProgramOfAJobAndEachJobOfABatchHasItsOwnClasses(Sandbox sandbox) {
    for (String name : new String[] {"a", "b"}) {
      sandbox.write(
          name + "/App.java",
          "void main() { IO.println(\"" + name + "\" + System.getenv(\"CONVENE_SIZE\")); }");
    }
    sandbox.write("jobs", "-n 1 a/App.java\n-n 1 b/App.java\n");

    assertThat(sandbox.convene("-n 2 a/App.java : -n 1 b/App.java").run().expect(0).lines())
        .containsExactlyInAnyOrder("a3", "a3", "b3");
    assertThat(sandbox.convene("batch jobs").run().expect(0).stdout()).contains("a1", "b1");
  }

  /** The compiler reads a source that is a FIFO until a writer comes, and none does. */
  @Test
  @Tag("long")
  void aCompilationCanBeInterrupted(Sandbox sandbox) {
    Running job = sandbox.shell("mkfifo App.java; exec convene -n 2 App.java").start();
    job.await(
        "the lock",
        () -> !sandbox.shell("find $TMPDIR -name 'compiled-0.lock'").run().lines().isEmpty());

    job.signal("TERM").finish().expect(143);

    sandbox.assertNothingLeft();
  }
}
