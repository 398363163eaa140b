package dev.convene.fuzz;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.tool.ParentTool;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.ToolSimulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** All that a tool says after the handshake to the launcher that it has started. */
final class ParentTools implements FuzzTarget {
  private static final int DESCRIBE_TAG = 1 << 30;

  @Override
  public List<byte[]> seeds() {
    Value variable =
        new Value.Struct(
            DataType.ENVAR,
            List.of(Value.of("A"), Value.of("b"), new Value.Int(DataType.BYTE, ':')));
    Directives launch =
        Directives.NONE
            .with(PMIX_DEBUG_STOP_IN_INIT)
            .with(PMIX_TIMEOUT, Value.of(5))
            .with(PMIX_PREPEND_ENVAR, variable);
    Map<String, Value> keys =
        Map.of(
            PMIX_LAUNCH_DIRECTIVES, new Value.Array(DataType.INFO, List.copyOf(launch.entries())));
    byte[] description =
        new JobInfo("launcher", keys, List.of(), List.of(), Map.of()).toArray(Encoding.VARIABLE);
    byte[] release =
        new PmixRequest.Notify(PMIX_DEBUGGER_RELEASE, Range.LISTED, Directives.NONE)
            .toArray(Encoding.VARIABLE);
    return List.of(
        new ByteWriter()
            .bytes(new Header(DESCRIBE_TAG, description.length).toArray(0))
            .bytes(description)
            .bytes(new Header(Header.FIRST_REQUEST_TAG, release.length).toArray(0))
            .bytes(release)
            .toArray());
  }

  @Override
  public List<String> guides() {
    return SimulatedJob.SERVERS;
  }

  @Override
  public boolean read(byte[] input) {
    ToolSimulation sim = new ToolSimulation(1);
    List<JobSpec> released = new ArrayList<>();
    sim.tryRun(
        () -> {
          try {
            String uri = "tool.0;tcp4://127.0.0.1:5000";
            new ParentTool(sim.server(), uri, ToolSimulation.spec(1), released::add, _ -> {})
                .connect(0, 0);
          } catch (JobException e) {
            throw new AssertionError(e);
          }
          var _ = SimPmix.parent(sim.accept());
          if (input.length > 0) {
            sim.accept().write(input);
          }
          sim.process().sleep(Duration.ofSeconds(1));
        });
    return !released.isEmpty();
  }
}
