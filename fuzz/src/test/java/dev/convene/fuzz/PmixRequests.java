package dev.convene.fuzz;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.sim.SimPmix;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A rank's requests to a real server. A byte chooses the encoding, and two give each one's size.
 */
final class PmixRequests implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    AtomicReference<String> job = new AtomicReference<>();
    SimulatedJob.run(2, process -> job.set(SimPmix.self(process).job()));
    List<byte[]> seeds = new ArrayList<>();
    for (Encoding encoding : Encoding.values()) {
      for (List<PmixRequest> requests : conversations(job.get())) {
        ByteWriter seed = new ByteWriter().u8(encoding == Encoding.FIXED ? 1 : 0);
        for (PmixRequest request : requests) {
          byte[] body = request.toArray(encoding);
          seed.integer(body.length, Short.BYTES).bytes(body);
        }
        seeds.add(seed.toArray());
      }
    }
    return seeds;
  }

  @Override
  public List<String> guides() {
    return SimulatedJob.SERVERS;
  }

  @Override
  public boolean read(byte[] input) {
    ByteReader in = new ByteReader(input);
    String encoding = input.length > 0 && in.u8() % 2 == 1 ? "v3" : "v41";
    return SimulatedJob.run(
        2,
        process -> {
          SimPmix pmix = new SimPmix(process, encoding);
          while (in.remaining() > Short.BYTES) {
            pmix.send(in.bytes(Math.min(in.unsigned(Short.BYTES), in.remaining())));
          }
        });
  }

  private static List<List<PmixRequest>> conversations(String job) {
    Proc self = new Proc(job, 0);
    List<Proc> alone = List.of(self);
    Map<String, Value> values = Map.of("text", Value.of("a"), "who", self, "yes", Value.of(true));
    Directives none = Directives.NONE;
    Directives waits = none.with(PMIX_COLLECT_DATA).with("pmix.wait").within(Duration.ofSeconds(1));
    Directives placed =
        with(
            "pmix.host=b",
            "pmix.wdir=/tmp",
            "pmix.mapby=slot:PE=1",
            "pmix.bindto=core",
            "pmix.hostfile=f");
    Program child =
        new Program("x", List.of("x", "y"), List.of("A=1"), "", 1, with("pmix.host=a:1"));
    List<String> questions =
        List.of("pmix.qry.ns", "pmix.qry.ptable", "pmix.qry.psets", "pmix.qry.pmems");
    return List.of(
        List.of(
            new PmixRequest.Describe(),
            new PmixRequest.Commit(values, values),
            new PmixRequest.Finalize()),
        List.of(
            new PmixRequest.Fence(alone, waits),
            new PmixRequest.Fence(List.of(Proc.all(job)), waits)),
        List.of(
            new PmixRequest.Get(new Proc(job, 1), "key", waits),
            new PmixRequest.Refresh(new Proc(job, 1))),
        List.of(
            new PmixRequest.Publish(
                0,
                with("port=1").with("pmix.persist", Value.of(1)).with("pmix.range", Value.of(4))),
            new PmixRequest.Lookup(0, List.of("port", "other"), waits),
            new PmixRequest.Unpublish(0, List.of("port"), none)),
        List.of(
            new PmixRequest.Spawn(none, List.of(child)),
            new PmixRequest.Spawn(placed, List.of(child))),
        List.of(new PmixRequest.Connect(alone, waits), new PmixRequest.Disconnect(alone, waits)),
        List.of(new PmixRequest.Construct("g", alone, waits), new PmixRequest.Destruct("g", alone)),
        List.of(
            new PmixRequest.RegisterEvents(List.of(7)),
            new PmixRequest.Notify(
                7, Range.GLOBAL, none.with("pmix.evproc", self).with("pmix.evrange", self)),
            new PmixRequest.DeregisterEvents(List.of(7))),
        List.of(
            new PmixRequest.Query(
                List.of(new PmixRequest.Query.Question(questions, with("pmix.nspace=" + job)))),
            new PmixRequest.ResolveHosts(job),
            new PmixRequest.ResolvePeers("a", job)),
        List.of(new PmixRequest.Log(0, with("pmix.log.stdout=a", "pmix.log.stderr=b"))),
        List.of(
            new PmixRequest.JobControl(
                alone, with("pmix.reg.cleanup=/tmp/a", "pmix.reg.cleanupdir=/tmp/b")),
            new PmixRequest.JobControl(alone, none.with("pmix.jctrl.sig", Value.of(10)))),
        List.of(
            monitor(
                PMIX_MONITOR_HEARTBEAT, "", none.with(PMIX_MONITOR_HEARTBEAT_TIME, Value.of(1))),
            monitor(
                PMIX_MONITOR_FILE,
                "/f",
                none.with(PMIX_MONITOR_FILE_SIZE).with(PMIX_MONITOR_FILE_CHECK_TIME, Value.of(1))),
            monitor(PMIX_MONITOR_CANCEL, "", none)),
        List.of(
            monitor(
                PMIX_MONITOR_PROC_RESOURCE_USAGE,
                "",
                none.with(PMIX_MONITOR_RESOURCE_RATE, Value.of(1))),
            monitor(PMIX_MONITOR_NET_RESOURCE_USAGE, "", none)),
        List.of(new PmixRequest.Abort(3, "why")));
  }

  private static PmixRequest monitor(String action, String subject, Directives directives) {
    return new PmixRequest.Monitor(new Info(action, Value.of(subject)), 7, directives);
  }

  private static Directives with(String... pairs) {
    Directives directives = Directives.NONE;
    for (String pair : pairs) {
      directives = directives.with(pair.split("=", 2)[0], Value.of(pair.split("=", 2)[1]));
    }
    return directives;
  }
}
