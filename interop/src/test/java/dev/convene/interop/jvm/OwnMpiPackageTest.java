package dev.convene.interop.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which package {@code mpi} a rank gets: the program's own if it has one, or else Convene's. */
@Sandboxed
@Tag("long")
class OwnMpiPackageTest {
  private static Sandbox built;

  @BeforeAll
  static void build() {
    built = new Sandbox();
    built.write(
        "App.java",
        """
        void main() throws Exception {
          try (var world = dev.convene.comm.Communicator.world()) {
            Class<?> mpi = Class.forName("mpi.MPI");
            String whose = mpi.getFields().length == 0 ? "own" : mpi.getModule().getName();
            IO.println(whose + " " + world.size());
          }
        }
        """);
    built.write("MPI.java", "package mpi; public class MPI {}");
    built.write("Inner.java", "package mpi.inner; class Inner {}");
    built
        .shell(
            """
            PATH=$1:$PATH
            javac -cp "$2/*" -d app App.java
            javac -d own MPI.java
            javac -d inner Inner.java
            mkdir lib 'größe 2' copied
            cp "$2/convene-mpi.jar" copied/convene-mpi-0.2.0.jar
            echo 'no jar' >copied/damaged.jar
            jar cf lib/mpi.jar -C own .
            cp lib/mpi.jar 'größe 2'
            jar cfe fat.jar App -C app . -C own .
            linked() { echo "Class-Path: $2" >manifest; jar cfme $1 manifest App -C app .; }
            linked first.jar 'absent.jar second.jar'
            linked second.jar 'first.jar gr%C3%B6%C3%9Fe%202/mpi.jar'
            linked loop.jar './loop.jar inner/ [x'
            """)
        .with(Path.of(System.getProperty("java.home"), "bin"), Checkout.INSTALLED.resolve("lib"))
        .run()
        .expect(0);
  }

  @AfterAll
  static void remove() {
    built.close();
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      textBlock =
          """
          convene -n 2 -cp app:own App, own
          convene -n 2 -cp app:lib/mpi.jar App, own
          convene -n 2 -cp 'app:größe 2/*' App, own
          convene -n 2 fat.jar, own
          convene -n 2 first.jar, own
          convene -n 2 -cp lib/mpi.jar App.java, own
          cd own; convene -n 2 ../App.java, own
          JDK_JAVA_OPTIONS='-cp own' convene -n 2 App.java, own
          convene -n 2 -cp 'app:inner:copied/*' App, dev.convene.mpi
          CLASSPATH=own convene -n 2 loop.jar, dev.convene.mpi
          """)
  void aRankGets(String command, String whose) {
    assertThat(built.shell(command).run().expect(0).lines())
        .containsExactly(whose + " 2", whose + " 2");
  }
}
