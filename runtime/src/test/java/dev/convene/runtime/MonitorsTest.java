package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_APP_CONTROL;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_CANCEL;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_CHECK_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_FILE_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_ALERT;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_DROPS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_HEARTBEAT_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_ID;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code PMIx_Process_monitor}: when alerts come, and when they do not. */
class MonitorsTest {
  private static final Info BEATS = new Info(PMIX_MONITOR_HEARTBEAT, new Value.None());
  private static final Info FILE = new Info(PMIX_MONITOR_FILE, Value.of("out"));
  private static final Directives EACH_10_S =
      Directives.NONE
          .with(PMIX_MONITOR_HEARTBEAT_TIME, new Value.Int(DataType.UINT32, 10))
          .with(PMIX_MONITOR_FILE_CHECK_TIME, new Value.Int(DataType.UINT32, 10))
          .with(PMIX_MONITOR_ID, Value.of("mine"));

  private final Simulation simulation = new Simulation();

  @Test
  void oneAlertComesWhenTooManyHeartbeatsAreMissed() {
    Directives twoDrops =
        EACH_10_S.with(PMIX_MONITOR_HEARTBEAT_DROPS, new Value.Int(DataType.UINT32, 2));
    simulation
        .hosts(2, 2)
        .mapBy("node")
        .succeeds(
            2,
            (process, pmix) -> {
              if (process.rank() == 1) {
                assertThat(monitor(pmix, BEATS, twoDrops)).isEqualTo(Status.SUCCESS);
                for (int beat = 0; beat < 3; beat++) {
                  process.sleep(Duration.ofSeconds(25));
                  pmix.heartbeat();
                }
                process.sleep(Duration.ofSeconds(200));
              } else {
                pmix.call(new PmixRequest.RegisterEvents(List.of(PMIX_MONITOR_HEARTBEAT_ALERT)));
                Event alert = Replies.event(pmix.await(Replies.EVENT_TAG));
                assertThat(alert.source()).isEqualTo(pmix.peer(1));
                assertThat(alert.details()).contains(new Info(PMIX_MONITOR_ID, Value.of("mine")));
                assertThat(process.now().toSeconds()).isBetween(110L, 112L);
              }
            });

    assertThat(simulation.notices())
        .containsExactly("rank 1 on b has sent no heartbeat for 30 s; the job goes on");
  }

  @Test
  void aFileIsWaitedForAndRaisesAnAlertWhenItStopsGrowing() {
    simulation.succeeds(
        1,
        (process, pmix) -> {
          assertThat(monitor(pmix, FILE, EACH_10_S.with(PMIX_MONITOR_FILE_SIZE)))
              .isEqualTo(Status.SUCCESS);
          process.sleep(Duration.ofSeconds(45));
          for (int size = 1; size <= 4; size++) {
            simulation.file("/work/out", "x".repeat(size));
            process.sleep(Duration.ofSeconds(10));
          }
          assertThat(simulation.notices()).isEmpty();
          process.sleep(Duration.ofSeconds(100));
        });

    assertThat(simulation.notices())
        .containsExactly("rank 0 on a has not touched 'out' for 10 s; the job goes on");
  }

  @Test
  void noNoticeComesAfterACancelOrAFinalizeOrUnderTheProgramsControl() {
    simulation.run(
        1,
        process -> {
          SimPmix pmix = new SimPmix(process);
          Info cancel = new Info(PMIX_MONITOR_CANCEL, Value.of("mine"));
          monitor(pmix, BEATS, EACH_10_S);
          assertThat(monitor(pmix, cancel, Directives.NONE)).isEqualTo(Status.SUCCESS);
          assertThat(monitor(pmix, cancel, Directives.NONE)).isEqualTo(Status.NOT_FOUND);
          monitor(pmix, BEATS, EACH_10_S.with(PMIX_MONITOR_APP_CONTROL));
          process.sleep(Duration.ofSeconds(60));
          monitor(pmix, BEATS, EACH_10_S);
          pmix.call(new PmixRequest.Finalize());
          process.sleep(Duration.ofSeconds(60));
          return 0;
        });

    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void refusalsNameTheirCause() {
    simulation.succeeds(
        1,
        (_, pmix) -> {
          assertThat(monitor(pmix, BEATS, Directives.NONE)).isEqualTo(Status.BAD_PARAMETER);
          assertThat(monitor(pmix, FILE, EACH_10_S)).isEqualTo(Status.BAD_PARAMETER);
          assertThat(monitor(pmix, new Info("disks", Value.of(true)), EACH_10_S))
              .isEqualTo(Status.NOT_SUPPORTED);
          for (int count = 0; count < 64; count++) {
            assertThat(monitor(pmix, BEATS, EACH_10_S)).isEqualTo(Status.SUCCESS);
          }
          assertThat(monitor(pmix, BEATS, EACH_10_S)).isEqualTo(Status.OUT_OF_RESOURCE);
        });

    assertThat(String.join("\n", simulation.notices()))
        .containsSubsequence(
            "without a period", "PMIX_MONITOR_FILE_SIZE", "'disks'", "64 monitors");
  }

  private static Status monitor(SimPmix pmix, Info action, Directives directives) {
    return pmix.call(new PmixRequest.Monitor(action, 0, directives));
  }
}
