package dev.convene.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimSocket;
import dev.convene.runtime.sim.Simulation;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A rank's requests at each limit of the wire protocols, and one past it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ProtocolLimitsTest {
  private static final String CLOSED = "closed a connection from rank 0: ";

  private final Simulation simulation = new Simulation();

  @Test
  void sizeOfAPmixMessage() {
    int overhead = commit(Value.of(new byte[31 << 20])).length - (31 << 20);
    byte[] largest = commit(Value.of(new byte[(32 << 20) - overhead]));
    assertThat(largest.length).isEqualTo(32 << 20);

    simulation.run(
        1,
        process -> {
          SimPmix pmix = new SimPmix(process);
          assertThat(pmix.await(pmix.send(largest)).status()).isEqualTo(Status.SUCCESS);
          pmix.socket().write(new Header(200, largest.length + 1).toArray(0));
          assertThat(pmix.socket().read(1)).isEmpty();
          return 0;
        });

    assertThat(simulation.notices())
        .contains(CLOSED + "a message of 33554433 bytes is over the limit of 32 MiB");
  }

  /** The command, the scope, the entry and its parts are six of the elements. */
  @Test
  void elementsOfAPmixMessage() {
    assertOnlyTheFirstIsServed(
        flags(2_000_000 - 6), flags(2_000_000 - 5), "more than 2000000 elements");
  }

  /** The entry, its field and the innermost number are three of the levels. */
  @Test
  void depthOfAPmixMessage() {
    assertOnlyTheFirstIsServed(nested(64 - 3), nested(64 - 2), "nested more than 64 deep");
  }

  @Test
  void lengthOfAPmi1Line() {
    String longest = padded("get_appnum pad=", (64 << 10) - "cmd=".length());
    simulation.run(
        1,
        process -> {
          SimPmi pmi = new SimPmi(process);
          assertThat(pmi.ask(longest)).contains("appnum=0");
          assertThat(pmi.ask(longest + "x")).isEmpty();
          assertThat(pmi.socket().isClosed()).isTrue();
          return 0;
        });

    assertThat(simulation.notices()).contains(CLOSED + "a line is longer than 65536 bytes");
  }

  @Test
  void lengthOfAPmi2Message() {
    simulation.run(
        1,
        process -> {
          SimSocket socket = process.connect();
          socket.write("cmd=init pmi_version=2 pmi_subversion=0\n");
          assertThat(socket.readLine()).endsWith("rc=0");
          String join = "cmd=fullinit;srcid=" + process.environment().get("PMI_ID") + ";pad=";
          socket.write("65536 " + padded(join, 65_535) + ";");
          int length = Integer.parseInt(new String(socket.read(6), UTF_8).strip());
          assertThat(new String(socket.read(length), UTF_8)).contains("rank=0;size=1;");
          socket.write("65537 ");
          assertThat(socket.read(1)).isEmpty();
          return 0;
        });

    assertThat(simulation.notices())
        .contains(CLOSED + "a PMI-2 message is longer than 65536 bytes");
  }

  @Test
  void sizeOfAPmi1Spawn() {
    simulation.run(
        1,
        process -> {
          if (process.job() == 1) {
            SimSocket socket = new SimPmi(process).socket();
            socket.write(pmi1Spawn(8 << 20));
            assertThat(socket.readLine()).startsWith("cmd=spawn_result rc=0");
            socket.write(pmi1Spawn((8 << 20) + 1));
            assertThat(socket.read(1)).isEmpty();
          }
          return 0;
        });

    assertThat(simulation.processes()).hasSize(2);
    assertThat(simulation.notices()).contains(CLOSED + "a spawn is longer than 8 MiB");
  }

  @Test
  void pmiKeyAndValue() {
    String key = "k".repeat(64);
    String value = "v".repeat(1024);
    JobResult result =
        simulation.run(
            1,
            process -> {
              SimPmi pmi = new SimPmi(process);
              assertThat(pmi.put(key, value)).endsWith("rc=0");
              assertThat(pmi.put(key + "k", "other")).endsWith("rc=-1 msg=key_too_long");
              assertThat(pmi.put(key, "w" + value)).endsWith("rc=-1 msg=value_too_long");
              assertThat(pmi.get(key)).isEqualTo(value);
              return pmi.finish();
            });

    assertThat(result.failure()).isEmpty();
  }

  /** A name and its value each count about 50 bytes more than their length. */
  @Test
  void publishedNames() {
    Value quarter = Value.of(new byte[(16 << 20) - 256]);
    Value kibibyte = Value.of(new byte[1 << 10]);
    simulation.succeeds(
        1,
        (process, pmix) -> {
          for (String name : List.of("a", "b", "c", "d")) {
            assertThat(pmix.call(publish(name, quarter))).isEqualTo(Status.SUCCESS);
          }
          assertThat(pmix.call(publish("e", kibibyte))).isEqualTo(Status.OUT_OF_RESOURCE);
          assertThat(pmix.call(new PmixRequest.Unpublish(0, List.of("a"), Directives.NONE)))
              .isEqualTo(Status.SUCCESS);
          assertThat(pmix.call(publish("e", kibibyte))).isEqualTo(Status.SUCCESS);
        });

    assertThat(simulation.notices())
        .containsExactly("refused names from rank 0: a pool keeps 64 MiB of them");
  }

  @Test
  void programsOfASpawn() {
    Program program = new Program("x", List.of("x"), List.of(), "", 1, Directives.NONE);
    PmixRequest spawn =
        new PmixRequest.Spawn(Directives.NONE, Collections.nCopies(10_000, program));
    JobResult result =
        simulation.run(
            1,
            process -> {
              if (process.job() != 1) {
                return 0;
              }
              SimPmix pmix = new SimPmix(process);
              assertThat(pmix.call(spawn)).isEqualTo(Status.SUCCESS);
              return pmix.finish();
            });

    assertThat(result.failure()).isEmpty();
    assertThat(simulation.processes().size()).isEqualTo(1 + 10_000);
  }

  private void assertOnlyTheFirstIsServed(Value first, Value second, String cause) {
    simulation.run(
        1,
        process -> {
          SimPmix pmix = new SimPmix(process);
          assertThat(pmix.await(pmix.send(commit(first))).status()).isEqualTo(Status.SUCCESS);
          pmix.send(commit(second));
          assertThat(pmix.socket().read(1)).isEmpty();
          return 0;
        });

    assertThat(simulation.notices())
        .anyMatch(text -> text.startsWith(CLOSED) && text.contains(cause));
  }

  private static byte[] commit(Value value) {
    return new PmixRequest.Commit(Map.of("k", value), Map.of()).toArray(Encoding.VARIABLE);
  }

  private static PmixRequest publish(String name, Value value) {
    return new PmixRequest.Publish(0, Directives.NONE.with(name, value));
  }

  private static Value flags(int count) {
    return new Value.Array(DataType.BOOL, Collections.nCopies(count, Value.of(true)));
  }

  private static Value nested(int depth) {
    return depth == 0 ? Value.of(1) : new Info("k", nested(depth - 1));
  }

  private static String pmi1Spawn(int size) {
    String start =
        "mcmd=spawn\nnprocs=1\nexecname=x\ntotspawns=1\nspawnssofar=1\n"
            + (padded("pad=", 32_767) + "\n").repeat(255);
    String end = "\nendcmd\n";
    return padded(start + "pad=", size - end.length()) + end;
  }

  private static String padded(String start, int length) {
    return start + "x".repeat(length - start.length());
  }
}
