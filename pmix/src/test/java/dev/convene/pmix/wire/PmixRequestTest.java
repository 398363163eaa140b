package dev.convene.pmix.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Both ends agree. That they agree with libpmix is for the interop module to show. */
class PmixRequestTest {
  private static final List<Proc> PROCS = List.of(Proc.all("a"), new Proc("b", 3));
  private static final Directives SOME = Directives.NONE.with("flag").with("text", Value.of("t"));

  @Test
  void everyRequestIsReadAsItWasWritten() {
    Map<String, Value> values = Map.of("k", Value.of(1));
    List<PmixRequest> requests =
        List.of(
            new PmixRequest.Describe(),
            new PmixRequest.Abort(3, "why"),
            new PmixRequest.Commit(values, values),
            new PmixRequest.Fence(PROCS, SOME),
            new PmixRequest.Get(PROCS.get(1), "k", SOME),
            new PmixRequest.Finalize(),
            new PmixRequest.Publish(1000, SOME),
            new PmixRequest.Lookup(1000, List.of("x", "y"), SOME),
            new PmixRequest.Unpublish(1000, List.of(), SOME),
            new PmixRequest.Spawn(
                SOME, List.of(new Program("p", List.of("p", ""), List.of("A=b"), "", 2, SOME))),
            new PmixRequest.Connect(PROCS, SOME),
            new PmixRequest.Disconnect(PROCS, SOME),
            new PmixRequest.Notify(-402, Range.HOST, SOME),
            new PmixRequest.RegisterEvents(List.of(1, -2)),
            new PmixRequest.DeregisterEvents(List.of(1, PmixRequest.DeregisterEvents.ALL)),
            new PmixRequest.Query(List.of(new PmixRequest.Query.Question(List.of("q"), SOME))),
            new PmixRequest.Log(7, SOME),
            new PmixRequest.JobControl(PROCS, SOME),
            new PmixRequest.Construct("g", PROCS, SOME),
            new PmixRequest.Destruct("g"),
            new PmixRequest.Monitor(
                new Info("file", Value.of("f")), -110, Directives.NONE.with("flag")),
            new PmixRequest.Refresh(PROCS.get(1)),
            new PmixRequest.ResolvePeers("h", "a"),
            new PmixRequest.ResolveHosts("a"),
            new PmixRequest.Other(17));

    assertThat(requests).hasSameSizeAs(PmixRequest.class.getPermittedSubclasses());
    for (Encoding encoding : Encoding.values()) {
      assertThat(requests)
          .map(request -> PmixRequest.read(new Unpacker(request.toArray(encoding), encoding)))
          .isEqualTo(requests);
    }
  }

  @Test
  void aGroupsNumberIsFoundInTheReplyOfEachRelease() {
    for (String release : List.of("4.2.2rc2", "4.2.4", "5.0.8", "6.1.0")) {
      byte[] reply = Replies.grouped(new Packer(Encoding.VARIABLE), release, PROCS, 77).toArray();

      assertThat(Replies.grouped(new Unpacker(reply, Encoding.VARIABLE), release)).isEqualTo(77);
    }
  }
}
