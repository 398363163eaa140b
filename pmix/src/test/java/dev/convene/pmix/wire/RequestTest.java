package dev.convene.pmix.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Both ends agree. That they agree with libpmix is for the interop module to show. */
class RequestTest {
  private static final List<Proc> PROCS = List.of(Proc.all("a"), new Proc("b", 3));
  private static final Directives SOME = Directives.NONE.with("flag").with("text", Value.of("t"));

  @Test
  void everyRequestIsReadAsItWasWritten() {
    Map<String, Value> values = Map.of("k", Value.of(1));
    List<Request> requests =
        List.of(
            new Request.Describe(),
            new Request.Abort(3, "why"),
            new Request.Commit(values, values),
            new Request.Fence(PROCS, SOME),
            new Request.Get(PROCS.get(1), "k", SOME),
            new Request.Finalize(),
            new Request.Publish(1000, SOME),
            new Request.Lookup(1000, List.of("x", "y"), SOME),
            new Request.Unpublish(1000, List.of(), SOME),
            new Request.Spawn(
                SOME, List.of(new Program("p", List.of("p", ""), List.of("A=b"), "", 2, SOME))),
            new Request.Connect(PROCS, SOME),
            new Request.Disconnect(PROCS, SOME),
            new Request.Notify(-402, Range.HOST, SOME),
            new Request.RegisterEvents(List.of(1, -2)),
            new Request.DeregisterEvents(List.of(1, Request.DeregisterEvents.ALL)),
            new Request.Query(List.of(new Request.Query.Question(List.of("q"), SOME))),
            new Request.Log(7, SOME),
            new Request.JobControl(PROCS, SOME),
            new Request.Construct("g", PROCS, SOME),
            new Request.Destruct("g"),
            new Request.Refresh(PROCS.get(1)),
            new Request.ResolvePeers("h", "a"),
            new Request.ResolveHosts("a"),
            new Request.Other(17));

    assertThat(requests).hasSameSizeAs(Request.class.getPermittedSubclasses());
    for (Encoding encoding : Encoding.values()) {
      assertThat(requests)
          .map(request -> Request.read(new Unpacker(request.toArray(encoding), encoding)))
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
