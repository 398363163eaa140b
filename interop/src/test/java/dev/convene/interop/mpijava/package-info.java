/**
 * Tests of the package mpi, and the programs that they run as ranks. Each program checks itself,
 * and ends with a line that gives its rank, its world's size and its host.
 */
package dev.convene.interop.mpijava;
