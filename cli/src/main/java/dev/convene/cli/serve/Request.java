package dev.convene.cli.serve;

import dev.convene.runtime.job.Stdin;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** What one line of the client asks for. An id is the client's own number for a job. */
sealed interface Request {
  /**
   * A new job.
   *
   * @param words as on a line of a batch
   * @param command if not empty, the last program and its arguments, in which no word is special
   * @param marker what starts the data within a line of the ranks' stdout
   */
  record Submit(
      long id, List<String> words, List<String> command, Stdin stdin, Optional<String> marker)
      implements Request {}

  /** The next piece of a job's stdin. An empty piece is its end. */
  @SuppressWarnings("ArrayRecordComponent") // Requests are never compared.
  record Input(long id, byte[] bytes) implements Request {}

  record Cancel(long id) implements Request {}

  record Status() implements Request {}

  /** A line that is no request, with its id if that could be read. */
  record Bad(OptionalLong id, String reason) implements Request {}
}
