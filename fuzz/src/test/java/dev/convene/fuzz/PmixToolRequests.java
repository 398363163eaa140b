package dev.convene.fuzz;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.ToolSimulation;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A tool's requests to a real server. Two bytes give each request's size. */
final class PmixToolRequests implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    ToolSimulation sim = new ToolSimulation(1);
    sim.run(() -> {});
    Proc job = Proc.all(SimPmix.self(sim.process()).job());
    Directives ofJob = Directives.NONE.with(PMIX_NSPACE, Value.of(job.job()));
    List<String> keys = List.of(PMIX_QUERY_NAMESPACES, PMIX_QUERY_PROC_TABLE);
    Directives held =
        Directives.NONE.with(PMIX_DEBUG_STOP_IN_INIT).with(PMIX_FWD_STDOUT).with(PMIX_FWD_STDIN);
    Directives daemons =
        Directives.NONE.with(PMIX_DEBUG_TARGET, job).with(PMIX_DEBUG_DAEMONS_PER_PROC, Value.of(2));
    List<Program> program =
        List.of(new Program("x", List.of("x"), List.of("A=1"), "", 2, Directives.NONE));
    return List.of(
        seed(
            new PmixRequest.Describe(),
            new PmixRequest.Query(List.of(new PmixRequest.Query.Question(keys, ofJob))),
            new PmixRequest.Finalize()),
        seed(
            new PmixRequest.RegisterEvents(List.of()),
            new PmixRequest.Spawn(held, program),
            new PmixRequest.Notify(PMIX_DEBUGGER_RELEASE, Range.LISTED, Directives.NONE),
            new PmixRequest.DeregisterEvents(List.of(PmixRequest.DeregisterEvents.ALL))),
        seed(new PmixRequest.Spawn(daemons, program)),
        seed(new PmixRequest.JobControl(List.of(job), Directives.NONE.with(PMIX_JOB_CTRL_RESUME))),
        seed(
            List.of(
                SimPmix.pull(job, 1),
                SimPmix.push(job, "a"),
                SimPmix.push(job, ""),
                SimPmix.stopPull(1))));
  }

  @Override
  public List<String> guides() {
    return SimulatedJob.SERVERS;
  }

  @Override
  public boolean read(byte[] input) {
    ByteReader in = new ByteReader(input);
    ToolSimulation sim = new ToolSimulation(1);
    sim.tryRun(
        () -> {
          SimPmix tool = sim.attach();
          while (in.remaining() > Short.BYTES) {
            tool.send(in.bytes(Math.min(in.unsigned(Short.BYTES), in.remaining())));
          }
          sim.process().sleep(Duration.ofSeconds(1));
        });
    return sim.notices().isEmpty();
  }

  private static byte[] seed(PmixRequest... requests) {
    return seed(Stream.of(requests).map(each -> each.toArray(Encoding.VARIABLE)).toList());
  }

  private static byte[] seed(List<byte[]> bodies) {
    ByteWriter seed = new ByteWriter();
    bodies.forEach(body -> seed.integer(body.length, Short.BYTES).bytes(body));
    return seed.toArray();
  }
}
