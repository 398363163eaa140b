package mpi;

import org.jspecify.annotations.Nullable;

/** How a reduction combines items. The operands always stay in rank order. */
public final class Op implements Freeable {
  private final @Nullable PredefinedOp predefined;
  private final boolean commutative;
  private @Nullable UserFunction function;

  Op(PredefinedOp predefined) {
    this.predefined = predefined;
    commutative = true;
  }

  /** {@code MPI_Op_create}. The function may run on any thread, and must not communicate. */
  public Op(UserFunction function, boolean commute) {
    this.function = function;
    commutative = commute;
    predefined = null;
  }

  /** {@code MPI_Op_commutative}. */
  public boolean isCommutative() {
    return commutative;
  }

  @Override
  public void free() throws MPIException {
    if (function == null) {
      throw MPI.COMM_WORLD.failure(
          new MpiError(MPI.ERR_OP, "a predefined or freed operation cannot be freed"));
    }
    function = null;
  }

  /** Whether it was freed. */
  public boolean isNull() {
    return predefined == null && function == null;
  }

  Reduction on(Datatype type) {
    if (predefined != null) {
      return predefined.on(type);
    } else if (function == null) {
      throw new MpiError(MPI.ERR_OP, "the operation was freed");
    }
    return Reduction.of(function, type);
  }
}
