package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.exchange.RankServices.TopologyForm;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.HeadRequest.Question;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Answers the part of a rank's query that is about its own host, and asks the Head the rest. */
record HostQueries(Session session) {
  void answer(HeadRequest.Query query, Consumer<HeadRequest.Reply> answer) {
    List<Question> own = query.questions().stream().filter(this::isForThisHost).toList();
    List<Question> rest = query.questions().stream().filter(each -> !isForThisHost(each)).toList();
    if (own.isEmpty()) {
      session.askHead(query, answer);
    } else if (own.stream().anyMatch(each -> each.key().equals(PMIX_HWLOC_XML_V2))) {
      topology(xml -> askHead(rest, values(own, xml), answer));
    } else {
      askHead(rest, values(own, Optional.empty()), answer);
    }
  }

  /** Answers with hwloc's XML, after a discovery if the job's information did not have it. */
  void topology(Consumer<Optional<String>> answer) {
    Consumer<Consumer<Optional<String>>> find =
        found ->
            session.topology(
                TopologyForm.TEXT,
                known -> {
                  if (known.isPresent()) {
                    found.accept(known);
                  } else {
                    session.topology(TopologyForm.REQUESTED_TEXT, found);
                  }
                });
    session.await("for the host's topology", find, answer);
  }

  private boolean isForThisHost(Question question) {
    String host = question.qualifier(PMIX_HOSTNAME);
    return Question.OF_HOST.contains(question.key())
        && (host.isEmpty()
            || Hosts.isOwn(host, session.job().placement().hostNameOf(session.rank())));
  }

  private List<Published> values(List<Question> questions, Optional<String> xml) {
    List<Published> values = new ArrayList<>();
    for (Question question : questions) {
      Optional<String> text =
          question.key().equals(PMIX_HWLOC_XML_V2)
              ? xml
              : Optional.of(session.services().serverUri());
      text.ifPresent(it -> values.add(new Published(session.proc(), question.key(), Value.of(it))));
    }
    return values;
  }

  private void askHead(
      List<Question> rest, List<Published> values, Consumer<HeadRequest.Reply> answer) {
    Consumer<HeadRequest.Reply> merge =
        reply -> {
          values.addAll(reply.values());
          answer.accept(values.isEmpty() ? reply : new HeadRequest.Reply(Status.SUCCESS, values));
        };
    if (rest.isEmpty()) {
      merge.accept(HeadRequest.Reply.of(Status.NOT_FOUND));
    } else {
      session.askHead(new HeadRequest.Query(rest), merge);
    }
  }
}
