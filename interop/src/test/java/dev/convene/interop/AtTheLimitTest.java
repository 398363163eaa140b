package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.pool.Pool;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Input at a limit is accepted by the real command, within its own heap. */
@Sandboxed
class AtTheLimitTest {
  private static final Duration LONG = Duration.ofMinutes(5);

  /** A program that submits a job just under 128 MiB, and one just over. */
  public static final class LargeJobs {
    private LargeJobs() {}

    public static void main(String[] unused) throws JobException {
      try (Pool pool = Pool.connect("p")) {
        for (int size : new int[] {(128 << 20) - (16 << 10), 128 << 20}) {
          JobSpec spec = JobSpec.of("true").ranks(1).variable("X", "x".repeat(size));
          System.out.println(pool.submit(spec).await().failure().orElseThrow().message());
        }
      }
    }
  }

  /** A program that fills a pool of one slot with jobs, and submits one more. */
  public static final class ManyJobs {
    private ManyJobs() {}

    public static void main(String[] unused) throws JobException {
      try (Pool pool = Pool.connect("p")) {
        JobSpec spec = JobSpec.of("sleep", "600").ranks(1);
        for (int job = 0; job < 65_533; job++) {
          pool.submit(spec);
        }
        System.out.println(pool.submit(spec).await().failure().orElseThrow().message());
        System.out.println(pool.status().jobs().size());
      }
    }
  }

  @Test
  void openFiles(Sandbox sandbox) {
    String job = "ulimit -n $1; exec convene -n 20 --stdin all echo ran";
    int needed = 48 + 6 * 20;

    assertThat(sandbox.shell(job).with(needed).run().expect(0).lines())
        .hasSize(20)
        .containsOnly("ran");
    assertThat(sandbox.shell(job).with(needed - 1).run().expect(125).stderr())
        .contains("20 ranks need 168 open files, but the hard limit is 167");
  }

  /** The limit counts all threads of a user, so this takes a user who has no others. */
  @Test
  void processesAndThreads(Sandbox sandbox) {
    String convene = Checkout.installForNobody(sandbox);
    sandbox
        .command("chmod", "a+rwx", sandbox.directory(), sandbox.home(), sandbox.tmp())
        .run()
        .expect(0);
    Command alone =
        sandbox.command("setpriv", "--reuid=64321", "--regid=64321", "--clear-groups", "prlimit");

    assertThat(alone.with("--nproc=25", convene, "-n", 1, "echo", "ran").run().expect(0).lines())
        .containsExactly("ran");
    assertThat(alone.with("--nproc=10", convene, "-n", 1, "echo", "ran").run().expect(125).stderr())
        .contains("ulimit -u");
  }

  @Test
  void nameOfAPool(Sandbox sandbox) {
    String name = "aZ0-_".repeat(12) + "last";

    sandbox.convene("pool start " + name).run().expect(0);
    assertThat(sandbox.convene("--pool " + name + " -n 1 echo ran").run().expect(0).lines())
        .containsExactly("ran");
    sandbox.convene("pool stop " + name).run().expect(0);
    assertThat(sandbox.convene("pool start " + name + "x").run().expect(125).stderr())
        .contains("up to 64 letters");
  }

  @Test
  void lineOfABatch(Sandbox sandbox) {
    String start = "-n 1 touch ran #";
    String line = start + "x".repeat((4 << 20) - start.length());
    sandbox.write("over", line + "x\n");
    sandbox.write("at", line + "\n");

    assertThat(sandbox.convene("batch over").run().expect(125).stderr())
        .contains("line 1: it is longer than the limit of 4 MiB");
    assertThat(sandbox.file("ran")).doesNotExist();
    sandbox.convene("batch at").run().expect(0);
    assertThat(sandbox.file("ran")).exists();
  }

  @Test
  void sizeOfATraceLog(Sandbox sandbox) {
    String job = "--trace t --trace-overwrite -n 1 printenv CONVENE_TRACE_LIMIT";

    assertThat(sandbox.convene(job).run().expect(0).lines()).containsExactly("268435456");
    assertThat(sandbox.convene("--trace-limit 1T " + job).run().expect(0).lines())
        .containsExactly("1099511627776");
    assertThat(sandbox.convene("--trace-limit 1099511627777 " + job).run().expect(125).stderr())
        .contains("from 128K to 1T");
  }

  /** The pool takes the first job as far as its exec, which Linux refuses. */
  @Test
  @Tag("long")
  void messageToAPool(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);

    Outcome jobs = sandbox.command(Programs.java(LargeJobs.class.getName())).run().expect(0);

    assertThat(jobs.lines().getFirst()).containsIgnoringCase("argument list too long");
    assertThat(jobs.lines().getLast()).endsWith("a message is over the limit of 128 MiB");
    assertThat(sandbox.convene("--pool p -n 1 echo ran").run().expect(0).lines())
        .containsExactly("ran");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  @Tag("long")
  void jobsOfAPool(Sandbox sandbox) {
    sandbox.convene("pool start p -H localhost:1").run().expect(0);

    Outcome jobs =
        sandbox.command(Programs.java(ManyJobs.class.getName())).limit(LONG).run().expect(0);

    assertThat(jobs.lines())
        .containsExactly("the pool has 65533 jobs running or waiting, which is its limit", "65533");
  }

  /** The file has 64 MiB, 1,000,000 lines, 4,000,000 words and 8,000,000 CPUs at once. */
  @Test
  @Tag("long")
  void largestHostfile(Sandbox sandbox) {
    StringBuilder hosts = new StringBuilder();
    for (int host = 1_000_000; host < 2_000_000; host++) {
      hosts
          .append("h".repeat(14))
          .append(host)
          .append(" slots=1 user=me binding=user:0,1,2,3,4,5,6,7\n");
    }
    sandbox.write("f", hosts + "#".repeat((64 << 20) - hosts.length()));

    Outcome plan = sandbox.convene("--dry-run --hostfile f -n 1 true").limit(LONG).run().expect(0);

    assertThat(plan.lines().get(1)).contains("h1000000");
  }
}
