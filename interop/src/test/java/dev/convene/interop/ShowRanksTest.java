package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code --show-ranks}. */
@Sandboxed
class ShowRanksTest {
  private static final String SPEAK =
      "echo out $CONVENE_RANK of $CONVENE_SIZE; echo err $CONVENE_RANK >&2";

  @Test
  void filesKeepWhatIsNotShown(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 4 --show-ranks 0,2 --tag-output --output-filename o")
            .script(SPEAK)
            .run()
            .expect(0);
    assertThat(job.lines()).containsExactlyInAnyOrder("[0] out 0 of 4", "[2] out 2 of 4");
    assertThat(job.stderr().lines()).containsExactlyInAnyOrder("[0] err 0", "[2] err 2");
    assertThat(sandbox.file("o/1/rank.2/stdout")).hasContent("[2] out 2 of 4");
    assertThat(sandbox.file("o/1/rank.3/stdout")).hasContent("[3] out 3 of 4");
    assertThat(sandbox.file("o/1/rank.3/stderr")).hasContent("[3] err 3");
  }

  @Test
  void aHiddenRankIsNotSlowedAndIsQuotedIfItFails(Sandbox sandbox) {
    for (String merge : List.of("", " --merge-stderr-to-stdout")) {
      Outcome job =
          sandbox
              .convene("-n 2 --show-ranks 0" + merge)
              .script("((CONVENE_RANK)) || exit 0; seq 500000; echo no such mesh >&2; exit 3")
              .run()
              .expect(3);
      assertThat(job.stdout()).isEmpty();
      assertThat(job.stderr().lines()).allMatch(line -> line.startsWith("convene: "));
      assertThat(job.stderr()).contains(Host.rank(1)).endsWith("convene:   | no such mesh\n");
    }
  }

  @Test
  void aDocumentHasEveryExitAndInAFileAllOutput(Sandbox sandbox) {
    Outcome json = sandbox.convene("-n 2 --show-ranks 1 --json").script(SPEAK).run().expect(0);
    assertThat(json.stdout())
        .contains("out 1 of 2", "err 1", "{\"type\":\"exit\",\"rank\":0,", "\"type\":\"end\"")
        .doesNotContain("out 0", "err 0");
    Outcome xml = sandbox.convene("-n 2 --show-ranks 1 --xml-file x").script(SPEAK).run().expect(0);
    assertThat(xml.stderr()).contains("--show-ranks hides nothing");
    assertThat(sandbox.file("x")).content().contains("out 0 of 2", "out 1 of 2");
  }

  @Test
  void ranksThatTheJobLacksAreRefusedBeforeAnyStarts(Sandbox sandbox) {
    for (String size : List.of("-n 2", "-H localhost:2", "-n 2 --dry-run")) {
      assertThat(sandbox.convene(size + " --show-ranks 1-3 touch ran").run().expect(125).stderr())
          .contains("--show-ranks names ranks 2-3, but the job has only ranks 0-1");
    }
    assertThat(sandbox.convene("-n 2 --show-ranks 1- touch ran").run().expect(125).stderr())
        .contains("--show-ranks", "such as 0,2-3");
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @Test
  void inAPoolAndOnTheLinesOfABatch(Sandbox sandbox) {
    sandbox.write("speak", "echo $1 $CONVENE_RANK of $CONVENE_SIZE");
    sandbox.write("jobs", "sh speak a\n--show-ranks 1 sh speak b\n--show-ranks all sh speak c\n");
    sandbox.convene("pool start p -H localhost:2").run().expect(0);
    assertThat(sandbox.convene("--pool p --show-ranks 1 sh speak p").run().expect(0).lines())
        .containsExactly("p 1 of 2");
    String batch = "batch --pool p -n 2 --show-ranks 0 ";
    assertThat(sandbox.convene(batch + "jobs").run().expect(0).lines())
        .containsExactlyInAnyOrder("a 0 of 2", "b 1 of 2", "c 0 of 2", "c 1 of 2");
    assertThat(sandbox.convene(batch + "--output-dir o jobs").run().expect(0).stderr())
        .contains("--show-ranks hides nothing");
    assertThat(sandbox.shell("cat o/*.out").run().expect(0).lines()).hasSize(6);
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void theSameNumbersChooseFromASpawnedJobWhichMayBeSmaller(Sandbox sandbox) {
    sandbox.write(
        "spawn.py",
        """
        import sys
        from mpi4py import MPI
        world, parent = MPI.COMM_WORLD, MPI.Comm.Get_parent()
        print("rank", world.rank, "of", world.size, flush=True)
        (parent or world.Spawn(sys.executable, ["spawn.py"], 2)).Disconnect()
        """);
    Outcome job =
        sandbox
            .convene("-n 3 --oversubscribe --show-ranks 1-2")
            .with(Mpi.OPEN_MPI_5.tool("python"), "spawn.py")
            .run()
            .expect(0);
    assertThat(job.lines()).containsExactlyInAnyOrder("rank 1 of 3", "rank 2 of 3", "rank 1 of 2");
  }
}
