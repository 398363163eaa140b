import org.jspecify.annotations.NullMarked;

/** The Java API of Open MPI, over Convene's communicators. */
@NullMarked
module dev.convene.mpi {
  requires static org.jspecify;
  requires dev.convene.comm;

  exports mpi;
}
