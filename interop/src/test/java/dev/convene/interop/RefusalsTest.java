package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.pool.Pool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Input over a limit is refused with an error that names the limit, without running out of heap or
 * time.
 */
@Sandboxed
class RefusalsTest {
  /** A rank that stores 10 MiB at a time, until it is refused. */
  public static final class StoringRank {
    private StoringRank() {}

    public static void main(String[] how) {
      Value large = Value.of(new byte[10 << 20]);
      try (Pmix pmix = Pmix.connect()) {
        int stored = 0;
        try {
          for (; stored < 100; stored++) {
            if (how[0].equals("publish")) {
              pmix.names().publish("name" + stored, large);
            } else {
              pmix.put(Scope.LOCAL, "key" + stored, large);
              pmix.commit();
            }
          }
        } catch (PmixException refusal) {
          System.out.println(stored + " " + refusal.status());
        }
      }
    }
  }

  /** A program that submits a job of 129 MiB, and then a small one. */
  public static final class Caller {
    private Caller() {}

    public static void main(String[] unused) throws JobException {
      try (Pool pool = Pool.connect("p")) {
        JobSpec small = JobSpec.of("sh", "-c", "exit 4$CONVENE_SIZE").ranks(1);
        JobResult large = pool.submit(small.variable("X", "x".repeat(129 << 20))).await();
        System.out.println(large.failure().orElseThrow().message());
        System.out.println(pool.submit(small).await().status());
      }
    }
  }

  @Test
  void aJobForAPool(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    assertThat(sandbox.command(Programs.java(Caller.class.getName())).run().expect(0).lines())
        .containsExactly("cannot ask the pool 'p': a message is over the limit of 128 MiB", "41");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '"',
      textBlock =
          """
          :                                                      => --hostfile /dev/zero true => limit of 64 MiB
          yes a | head -c 60M                                    => --hostfile f true => line 1000001: a file may have 1000000 lines
          yes a | head -c 60M | tr '\\n' ' '                     => --hostfile f true => 4000000 words at most
          printf a; yes ' =' | head -c 3M | tr -d '\\n'          => --hostfile f true => is not a host
          seq -f 'rank %g=a slot=0-65535' 0 20000                => --rankfile f true => line 123: a file may name 8000000 CPUs
          echo rank 0=a slot=0-65535:0-65535                     => --rankfile f true => line 1: a file may name 8000000 CPUs
          yes a binding=user:65535,65535 | head -n 100000        => --hostfile f true => a file may name 8000000 CPUs
          :                                                      => --bind-to user:0-8191,0 true => 8192 CPUs at most
          yes -- -n 1 true | head -n 100000                      => --app f => line 10001: a job may have 10000 programs
          :                                                      => -n 65536 true => more than the 65535
          :                                                      => -n 10000001 true => more than the 10000000
          yes a | head -c 5M | tr '\\n' ' '                      => batch f => line 1: it is longer than the limit of 4 MiB
          yes true | head -n 1000001                             => batch f => up to 1000000 jobs
          """)
  void input(String file, String words, String cause, Sandbox sandbox) {
    sandbox.shell("set +o pipefail; { " + file + "; } >f").run().expect(0);
    assertThat(sandbox.convene(words).run().expect(125).notices().getFirst()).contains(cause);
  }

  @ParameterizedTest
  @CsvSource({"commit, 25, a job may store 256 MiB", "publish, 6, a pool keeps 64 MiB"})
  void values(String how, int stored, String cause, Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 1").with(Programs.java(StoringRank.class.getName())).with(how).run();
    assertThat(job.expect(0).lines()).containsExactly(stored + " out of resources");
    assertThat(job.stderr()).contains(cause);
  }
}
