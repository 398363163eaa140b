/** The ranks that {@code benchmarks/mpi-java} runs, on the package mpi and on Open MPI's own. */
package dev.convene.benchmarks.mpijava;
