/**
 * The Java API of Open MPI, without one-sided communication and files. Start at {@link mpi.MPI}.
 *
 * <p>A method that is described only by the name of a C function does what the MPI Standard says of
 * that function.
 */
@NullMarked
package mpi;

import org.jspecify.annotations.NullMarked;
