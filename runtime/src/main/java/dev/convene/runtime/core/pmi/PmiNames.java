package dev.convene.runtime.core.pmi;

import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Published names as PMI has them: a port under a service's name, for the whole pool, until its job
 * ends.
 */
final class PmiNames {
  private PmiNames() {}

  static void publish(Session session, String name, String port, Consumer<Status> answer) {
    session.askHead(
        new HeadRequest.Publish(Map.of(name, Value.of(port)), Range.SESSION, Persistence.JOB),
        reply -> answer.accept(reply.status()));
  }

  static void unpublish(Session session, String name, Consumer<Status> answer) {
    session.askHead(
        new HeadRequest.Unpublish(List.of(name)), reply -> answer.accept(reply.status()));
  }

  static void lookup(Session session, String name, Consumer<Optional<String>> answer) {
    session.askHead(
        new HeadRequest.Lookup(List.of(name), Range.SESSION, 0, Optional.empty()),
        reply ->
            answer.accept(
                reply.values().stream()
                    .map(Published::value)
                    .filter(Value.Text.class::isInstance)
                    .map(Value::asString)
                    .findFirst()));
  }
}
