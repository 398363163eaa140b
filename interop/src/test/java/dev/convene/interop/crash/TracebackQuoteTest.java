package dev.convene.interop.crash;

import static dev.convene.interop.crash.Crashes.quote;
import static dev.convene.interop.crash.Crashes.stack;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The quote of a failed rank's stderr, with the tracebacks of real programs. */
@Sandboxed
class TracebackQuoteTest {
  @Test
  void pythonIsQuotedFromItsFirstCause(Sandbox sandbox) {
    sandbox.write(
        "bad.py",
        """
        import sys, traceback
        try: int("handled")
        except ValueError: traceback.print_exc()
        print("going on", file=sys.stderr)
        try: {}["key"]
        except KeyError: 1 / 0
        """);

    Outcome job = sandbox.convene("-n 1").with(Peers.debian("/usr/bin/python3"), "bad.py").run();

    assertThat(quote(job.expect(1)))
        .startsWith("Traceback (most recent call last):")
        .contains("KeyError: 'key'")
        .doesNotContain("going on")
        .endsWith("ZeroDivisionError: division by zero");
  }

  @Test
  @Tag("long")
  void javaIsQuotedFromItsExceptionWithABound(Sandbox sandbox) {
    sandbox.write("Deep.java", "class Deep { public static void main(String[] a) { main(a); } }");

    Outcome job = sandbox.convene("-n 1 Deep.java").run().expect(1);

    assertThat(quote(job))
        .startsWith("Exception in thread \"main\" java.lang.StackOverflowError")
        .hasSize(41)
        .anyMatch(line -> line.endsWith("lines are left out"));
  }

  @Test
  @Tag("long")
  void gfortranIsQuotedFromTheLineOfItsError(Sandbox sandbox) {
    sandbox.write("bad.f90", "write(0, *) 'begun'\nopen(9, file='no', status='old')\nend\n");
    sandbox.command(Peers.debian("/usr/bin/gfortran"), "-g", "bad.f90").run().expect(0);

    Outcome job = sandbox.convene("-n 1 ./a.out").run().expect(2);

    assertThat(quote(job).getFirst()).startsWith("At line 2 of file bad.f90");
  }

  @Test
  @Tag("long")
  void cxxIsQuotedFromTerminateAndItsThrowIsShown(Sandbox sandbox) {
    sandbox.write(
        "bad.cc",
        """
        #include <cstdio>
        namespace grid { void solve(int n) { throw n; } }
        int main() { fputs("begun\\n", stderr); grid::solve(1); }
        """);
    sandbox.command(Peers.debian("/usr/bin/g++"), "-g", "bad.cc").run().expect(0);

    Outcome job = sandbox.convene("-n 1 --backtrace ./a.out").run().expect(134);

    assertThat(quote(job)).containsExactly("terminate called after throwing an instance of 'int'");
    assertThat(stack(job)).endsWith("grid::solve(int) (bad.cc:2)", "main (bad.cc:3)");
  }
}
