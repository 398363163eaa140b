package dev.convene.ranklog.log;

/** A flag in a log's header, by which the writer reports data that it could not record. */
public enum MissingData {
  /**
   * No call is recorded, because MPI was initialized through Fortran's mpi_f08. Only version 1 has
   * this.
   */
  STARTED_BY_F08(1),
  /** No call is recorded, because the MPI library has an unknown ABI. */
  UNKNOWN_ABI(2),
  /** A part of the program uses a form of mpi_f08 whose calls are not recorded. */
  SOME_F08(4),
  /** The last communicators are not recorded, because the log was full. */
  COMMUNICATORS(8);

  final int bit;

  MissingData(int bit) {
    this.bit = bit;
  }
}
