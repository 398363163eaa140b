package dev.convene.runtime.core.platform;

/** What a program's file shows of how it was written. */
public enum ProgramKind {
  /** C or C++ that calls MPI. */
  C,
  FORTRAN,
  PYTHON,
  JVM,
  /** Anything else, such as a wrapper. */
  OTHER
}
