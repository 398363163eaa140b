/**
 * Convene in the place of mpirun and mpiexec. Most tests here give one command line to Convene and
 * to the launcher whose dialect it is, and compare.
 */
package dev.convene.interop.dialects;
