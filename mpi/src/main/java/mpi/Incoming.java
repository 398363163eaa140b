package mpi;

/** The memory that a collective receives into. */
interface Incoming {
  /** Moves what was received into the program's buffer, unless it arrived there. */
  void finishReceive();
}
