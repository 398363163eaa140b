/** Convene under the names {@code mpirun} and {@code mpiexec}. */
package dev.convene.cli.standin;
