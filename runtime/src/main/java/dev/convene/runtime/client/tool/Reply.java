package dev.convene.runtime.client.tool;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Packer;
import java.util.function.UnaryOperator;

/** The way to answer one request, from any thread. */
record Reply(Cable cable, Encoding encoding, Feedback feedback, int tag) {
  void status(Status status) {
    cable.send(tag, new Packer(encoding).status(status).toArray());
  }

  /** {@code results} adds what follows the status. */
  void success(UnaryOperator<Packer> results) {
    cable.send(tag, results.apply(new Packer(encoding).status(Status.SUCCESS)).toArray());
  }

  /** The tool prints the reason, since a status alone does not say what went wrong. */
  void refuse(Status status, String reason) {
    feedback.say(reason);
    status(status);
  }
}
