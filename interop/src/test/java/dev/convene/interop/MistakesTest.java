package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A usage error gets one line that names it, and starts nothing. */
@Sandboxed
class MistakesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --tag-ouput touch ran     | did you mean --tag-output?
          --timeuot 5 touch ran     | did you mean --timeout?
          -n 0 touch ran            | -n needs a whole number
          -n four touch ran         | four
          kill -9                   | with --signal
          --grace soon touch ran    | --grace needs a time
          -n                        | -n needs a value
          -n 2                      | no program
          -n 2 --trace ./app        | since './app' is the value of --trace
          -n 2 --hold ./app         | since './app' is the value of --hold
          --xml-file -l touch ran   | --xml-file needs a name, but the option -l follows it
          -n 2000000000 touch ran   | 2000000000
          """)
  void badUsage(String words, String complaint, Sandbox sandbox) {
    assertOneLine(sandbox.convene(words).run().expect(125), complaint);
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          absent         | 127 | not found
          ./absent       | 127 | no such file
          Absent.java    | 127 | no such file
          ./unmarked     | 126 | not executable
          ./folder       | 126 | directory
          ./foreign      | 126 | not a program for this machine
          ./empty        | 126 | not a program for this machine
          ./orphan       | 126 | /no/such/python
          ./from-windows | 126 | Windows line ends
          """)
  void programThatCannotRun(String program, int status, String reason, Sandbox sandbox) {
    sandbox.write("unmarked", "#!/bin/sh\n");
    sandbox.write("folder/file", "");
    sandbox.write("foreign", "\177ELF\0\0\0\0");
    sandbox.write("empty", "");
    sandbox.write("orphan", "#!/no/such/python\n");
    sandbox.write("from-windows", "#!/bin/sh\r\n");
    sandbox.command("chmod", "+x", "foreign", "empty", "orphan", "from-windows").run().expect(0);

    assertOneLine(sandbox.convene("-n 4").with(program).run().expect(status), program, reason);
    sandbox.assertNothingLeft();
  }

  @Test
  void helpIsNotTakenForAProgram(Sandbox sandbox) {
    assertThat(sandbox.convene("help").run().expect(0).stdout()).startsWith("Usage: convene");
    assertThat(sandbox.convene("help why").run().expect(0).stdout())
        .startsWith("Usage: convene why");
  }

  private static void assertOneLine(Outcome job, String... parts) {
    assertThat(job.stdout()).isEmpty();
    assertThat(job.stderr()).hasLineCount(1).startsWith("convene: ").contains(parts);
  }
}
