package dev.convene.ranklog.log;

/** Something that a log lacks, and its writer knew it. */
public enum MissingData {
  /** Everything: MPI was started through Fortran's mpi_f08. */
  STARTED_BY_F08(1),
  /** Everything: the MPI has another binary interface. */
  UNKNOWN_ABI(2),
  /** The calls that a part of the program makes through mpi_f08. */
  SOME_F08(4),
  /** The last communicators, for want of room. */
  COMMUNICATORS(8);

  final int bit;

  MissingData(int bit) {
    this.bit = bit;
  }
}
