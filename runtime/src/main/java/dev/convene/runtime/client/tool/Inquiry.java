package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Request;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.head.ProcessTable;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a tool can learn of a pool by {@code PMIx_Query_info}. */
record Inquiry(Venue venue) {
  /** Keys that are not known are left out. */
  List<Info> answers(Request.Query query) throws JobException {
    List<Info> answers = new ArrayList<>();
    for (Request.Query.Question question : query.questions()) {
      for (String key : question.keys()) {
        Value answer = answer(key, question.qualifiers());
        if (answer != null) {
          answers.add(new Info(key, answer));
        }
      }
    }
    return answers;
  }

  private @Nullable Value answer(String key, Directives qualifiers) throws JobException {
    return switch (key) {
      case PMIX_QUERY_NAMESPACES ->
          Value.of(String.join(",", venue.jobs().stream().map(Message.Launch::name).toList()));
      case PMIX_QUERY_SPAWN_SUPPORT ->
          Value.of("PMIX_HOST,PMIX_HOSTFILE,PMIX_WDIR,PMIX_MAPBY,PMIX_RANKBY,PMIX_BINDTO,PMIX_PPR");
      case PMIX_QUERY_DEBUG_SUPPORT ->
          Value.of(
              "PMIX_DEBUG_STOP_ON_EXEC,PMIX_DEBUG_STOP_IN_INIT,PMIX_DEBUG_STOP_IN_APP,PMIX_DEBUG_TARGET");
      case PMIX_QUERY_PROC_TABLE, PMIX_QUERY_LOCAL_PROC_TABLE -> {
        Message.Launch job = venue.job(qualifiers.text(PMIX_NSPACE).orElse(""));
        yield ProcessTable.of(
            key,
            Tree.ROOT,
            job,
            PoolBackend.await(venue.survey(job.job(), new InspectRequest.States())));
      }
      default -> null;
    };
  }
}
