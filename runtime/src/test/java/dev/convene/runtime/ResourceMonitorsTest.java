package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.PMIX_DISK_IO_MILLISEC;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_WRITE_SECTORS;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTNAME;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_CANCEL;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_DISK_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_ID;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_LOCAL_ONLY;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_NET_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_NODE_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_PROC_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_RESOURCE_RATE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_DISKS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NETS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NODEIDS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NODES;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_NET_SENT_BYTES;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_SWAP_FREE;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_RSS;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_VSIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/**
 * {@code PMIx_Process_monitor} for the use of resources, with the samples of {@code SimSamples}.
 */
class ResourceMonitorsTest {
  private static final int UPDATE = -114;
  private static final Directives ALL = Directives.NONE;

  private final Simulation simulation = new Simulation().hosts(2, 2).mapBy("node");

  @Test
  void targetsAndFieldsSelectTheFigures() {
    onFirstOf(
        4,
        (_, pmix) -> {
          assertThat(sample(pmix, PMIX_MONITOR_PROC_RESOURCE_USAGE, PMIX_PROC_RSS, ALL))
              .containsExactly("a 100", "b 101", "a 102", "b 103");
          assertThat(
                  sample(
                      pmix,
                      PMIX_MONITOR_PROC_RESOURCE_USAGE,
                      PMIX_PROC_RSS,
                      ALL.with(PMIX_MONITOR_TARGET_PROCS, pmix.peer(3))
                          .with(PMIX_MONITOR_TARGET_PROCS, pmix.peer(2))))
              .containsExactly("a 102", "b 103");
          assertThat(
                  sample(
                      pmix,
                      PMIX_MONITOR_PROC_RESOURCE_USAGE,
                      PMIX_PROC_RSS,
                      ALL.with(PMIX_MONITOR_LOCAL_ONLY)))
              .containsExactly("a 100", "a 102");
          assertThat(sample(pmix, PMIX_MONITOR_NODE_RESOURCE_USAGE, PMIX_NODE_MEM_SWAP_FREE, ALL))
              .containsExactly("a 10", "b 10");
          assertThat(
                  sample(
                      pmix,
                      PMIX_MONITOR_DISK_RESOURCE_USAGE,
                      PMIX_DISK_WRITE_SECTORS,
                      ALL.with(PMIX_MONITOR_TARGET_NODES, Value.of("b"))))
              .containsExactly("b 7");
          assertThat(
                  sample(
                      pmix,
                      PMIX_MONITOR_NET_RESOURCE_USAGE,
                      PMIX_NET_SENT_BYTES,
                      ALL.with(PMIX_MONITOR_TARGET_NETS, Value.of("eth0"))
                          .with(PMIX_MONITOR_TARGET_NODEIDS, Value.of(1))))
              .containsExactly("b 10");
        });

    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void updatesComeAtTheRateUntilTheCancel() {
    onFirstOf(
        2,
        (process, pmix) -> {
          pmix.call(new PmixRequest.RegisterEvents(List.of(UPDATE)));
          for (String id : List.of("first", "second")) {
            Duration began = process.now();
            sample(
                pmix,
                PMIX_MONITOR_PROC_RESOURCE_USAGE,
                PMIX_PROC_RSS,
                ALL.with(PMIX_MONITOR_ID, Value.of(id))
                    .with(PMIX_MONITOR_RESOURCE_RATE, Value.of(10)));
            for (long seconds : List.of(10L, 20L)) {
              List<Info> update = Replies.event(pmix.await(Replies.EVENT_TAG)).details();
              assertThat(update).contains(new Info(PMIX_MONITOR_ID, Value.of(id)));
              assertThat(figures(update, PMIX_PROC_RSS)).containsExactly("a 100", "b 101");
              assertThat(process.now().minus(began).toSeconds()).isBetween(seconds, seconds + 1);
            }
            Info cancel = new Info(PMIX_MONITOR_CANCEL, Value.of(id));
            assertThat(pmix.call(new PmixRequest.Monitor(cancel, 0, ALL)))
                .isEqualTo(Status.SUCCESS);
            process.sleep(Duration.ofMinutes(1));
          }
        });
  }

  @Test
  void refusalsNameTheirCause() {
    onFirstOf(
        1,
        (_, pmix) -> {
          String ranks = PMIX_MONITOR_PROC_RESOURCE_USAGE;
          assertThat(
                  List.of(
                      request(ranks, "colour", ALL),
                      request(
                          ranks, PMIX_PROC_RSS, ALL.with(PMIX_MONITOR_TARGET_PROCS, pmix.peer(9))),
                      request(
                          ranks, PMIX_PROC_RSS, ALL.with(PMIX_MONITOR_TARGET_NODES, Value.of("z"))),
                      request(
                          ranks,
                          PMIX_PROC_RSS,
                          ALL.with(PMIX_MONITOR_RESOURCE_RATE, Value.of("often"))),
                      request(
                          PMIX_MONITOR_DISK_RESOURCE_USAGE,
                          PMIX_DISK_IO_MILLISEC,
                          ALL.with(PMIX_MONITOR_TARGET_DISKS, Value.of("sdz")))))
              .map(pmix::call)
              .containsExactly(
                  Status.NOT_SUPPORTED,
                  Status.NOT_FOUND,
                  Status.NOT_FOUND,
                  Status.BAD_PARAMETER,
                  Status.NOT_FOUND);
        });

    assertThat(String.join("\n", simulation.notices()))
        .contains(
            "'colour' is not sampled", "there is no", "runs on 'z'", "cannot be a STRING", "'sdz'");
  }

  @Test
  void aSampleOfTooManyRanksIsRefused() {
    Simulation large = new Simulation().hosts(17, 241);
    large.run(
        4097,
        process -> {
          if (process.rank() != 0) {
            process.sleep(Duration.ofMinutes(5));
            return 0;
          }
          process.sleep(Duration.ofMinutes(2));
          SimPmix pmix = new SimPmix(process);
          assertThat(pmix.call(request(PMIX_MONITOR_PROC_RESOURCE_USAGE, PMIX_PROC_RSS, ALL)))
              .isEqualTo(Status.OUT_OF_RESOURCE);
          return pmix.finish();
        });

    assertThat(large.notices()).singleElement().asString().contains("at most 4096 entries");
  }

  /** Runs the program on rank 0, while the other ranks wait. */
  private void onFirstOf(int size, BiConsumer<SimProcess, SimPmix> program) {
    simulation.succeeds(
        size,
        (process, pmix) -> {
          pmix.fence();
          if (process.rank() == 0) {
            program.accept(process, pmix);
          }
          pmix.fence();
        });
  }

  private static PmixRequest request(String subject, String field, Directives directives) {
    Value fields = new Value.Array(DataType.INFO, List.of(new Info(field, new Value.None())));
    return new PmixRequest.Monitor(new Info(subject, fields), UPDATE, directives);
  }

  private static List<String> sample(
      SimPmix pmix, String subject, String field, Directives directives) {
    Unpacker reply = pmix.await(pmix.send(request(subject, field, directives)));
    assertThat(reply.status()).isEqualTo(Status.SUCCESS);
    return figures(reply.list(DataType.INFO, Info.class), field);
  }

  /** Each entry's host, and its value of the one field that was asked for. */
  private static List<String> figures(List<Info> entries, String field) {
    List<String> figures = new ArrayList<>();
    for (Info info : entries) {
      if (info.value() instanceof Value.Array) {
        Directives entry = Directives.of(info.value());
        assertThat(entry.find(PMIX_PROC_VSIZE)).isEmpty();
        Value value = entry.find(field).orElseThrow();
        long number = value instanceof Value.Real ? (long) value.asDouble() : value.asLong();
        figures.add(entry.text(PMIX_HOSTNAME).orElseThrow() + " " + number);
      }
    }
    return figures;
  }
}
