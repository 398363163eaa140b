package dev.convene.runtime.client.batch;

/** Hears the final result of each job of a batch, on the thread that runs the batch. */
public interface BatchListener {
  void passed();

  void skipped();

  void failed(BatchJob job, String description);

  /** A line could not be read, or a job could not be parsed. */
  void refused(String error);

  /** Called after each event, and five times a second while there is none. */
  void tick();
}
