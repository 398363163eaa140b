package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The interposer is built without an MPI, so its assumptions about each MPI's ABI are checked here.
 */
@Sandboxed
class InterposerTest {
  /** What a parameter of each of the table's types must be declared as, without its name. */
  private static final Map<String, String> DECLARED =
      Map.ofEntries(
          Map.entry("INT", "int"),
          Map.entry("INT_AT", "int*"),
          Map.entry("INTS", "int*"),
          Map.entry("COUNT", "int"),
          Map.entry("COUNTS", "int*"),
          Map.entry("TYPE", "MPI_Datatype"),
          Map.entry("TYPES", "MPI_Datatype*"),
          Map.entry("COMM", "MPI_Comm"),
          Map.entry("COMM_AT", "MPI_Comm*"),
          Map.entry("REQUESTS", "MPI_Request*"),
          Map.entry("MESSAGE_AT", "MPI_Message*"),
          Map.entry("FILE", "MPI_File"),
          Map.entry("FILE_AT", "MPI_File*"),
          Map.entry("WINDOW", "MPI_Win"),
          Map.entry("WINDOW_AT", "MPI_Win*"),
          Map.entry("SESSION_AT", "MPI_Session*"),
          Map.entry("BUFFER", "void*"),
          Map.entry("STATUSES", "MPI_Status*"),
          Map.entry("STRING", "char*"));

  @ParameterizedTest
  @EnumSource
  void constantsAndStatusesAreThoseOfTheRealHeader(Mpi mpi, Sandbox sandbox) {
    assertThat(sandbox.convene("-n 1").with(mpi.compile("abi_facts")).run().expect(0).lines())
        .containsExactly("agreed");
  }

  @Test
  void soAreThoseOfTheStandardAbi(Sandbox sandbox) {
    Path program = Mpi.compileForStandardAbi("abi_facts", "mpich5");

    assertThat(sandbox.convene("-n 1").with(program).run().expect(0).lines())
        .containsExactly("agreed");
  }

  @Test
  void eachRowHasTheParametersOfTheRealFunction(Sandbox sandbox) throws IOException {
    Path include = Peers.conda("mpich5/include");
    String header =
        sandbox
            .command(
                Peers.debian("/usr/bin/gcc"), "-E", "-P", "-I" + include, include.resolve("mpi.h"))
            .run()
            .expect(0)
            .stdout();
    Map<String, String> prototypes = new HashMap<>();
    matches("int MPI_(\\w+)\\(([^)]*)\\)", header)
        .forEach(m -> prototypes.put(m.group(1), m.group(2)));
    String table = Files.readString(Checkout.ROOT.resolve("trace/src/main/c/calls.txt"));
    Map<String, String> types = new HashMap<>();
    for (MatchResult line : matches("(?m)^(\\w+) = (.*)", table)) {
      List.of(line.group(2).split(" ", -1)).forEach(name -> types.put(name, line.group(1)));
    }

    List<MatchResult> rows = matches("(?m)^(\\w+)\\(([\\w ]+)\\)", table);
    assertThat(rows).hasSizeGreaterThan(140);
    for (MatchResult row : rows) {
      String[] ours = row.group(2).split(" ", -1);
      String[] theirs = prototypes.get(row.group(1)).split(",", -1);
      assertThat(ours).as(row.group()).hasSameSizeAs(theirs);
      for (int i = 0; i < ours.length; i++) {
        String wanted = DECLARED.get(types.getOrDefault(ours[i], ""));
        // Fortran passes a hidden length for every string, so the table must mark every string.
        if (wanted != null || (typeOf(theirs[i]).equals("char*") && !ours[i].equals("argv"))) {
          assertThat(typeOf(theirs[i])).as("%s of %s", ours[i], row.group(1)).isEqualTo(wanted);
        }
      }
    }
  }

  @Test
  void itDoesNothingInAProcessThatUsesNoMpi(Sandbox sandbox) {
    String maps = sandbox.convene("--trace t -n 1 cat /proc/self/maps").run().expect(0).stdout();

    assertThat(maps).contains("libconvene-trace.so").doesNotContain(".log", "libmpi");
    assertThat(sandbox.file("t/logs")).isEmptyDirectory();
  }

  private static String typeOf(String parameter) {
    String type = parameter.replace("const ", "").strip().split("[ *]", 2)[0];
    return parameter.contains("*") || parameter.contains("[") ? type + "*" : type;
  }

  private static List<MatchResult> matches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().toList();
  }
}
