package mpi;

/** The envelope and the length of a message. */
public final class Status {
  private final int source;
  private final int tag;
  private long bytes;
  private boolean cancelled;
  private int index;

  Status(int source, int tag, long bytes) {
    this.source = source;
    this.tag = source == MPI.PROC_NULL ? MPI.ANY_TAG : tag;
    this.bytes = bytes;
  }

  /** The status of a request that received nothing. */
  static Status empty() {
    return new Status(MPI.ANY_SOURCE, MPI.ANY_TAG, 0);
  }

  static int orUndefined(long number) {
    return number == (int) number ? (int) number : MPI.UNDEFINED;
  }

  /** The number of items, or {@code MPI.UNDEFINED} if the message ends inside one. */
  public int getCount(Datatype datatype) throws MPIException {
    long size = datatype.checkedMap().size;
    return size == 0 ? 0 : bytes % size == 0 ? orUndefined(bytes / size) : MPI.UNDEFINED;
  }

  /** The number of basic elements, or {@code MPI.UNDEFINED} if the message ends inside one. */
  public int getElements(Datatype datatype) throws MPIException {
    return orUndefined(getElementsX(datatype).getCount());
  }

  /** As {@link #getElements}, for any length. */
  public Count getElementsX(Datatype datatype) throws MPIException {
    long elements = datatype.checkedMap().elementsIn(bytes);
    return new Count(elements < 0 ? MPI.UNDEFINED : elements);
  }

  /** {@code MPI_Status_set_elements}. */
  public void setElements(Datatype datatype, int count) throws MPIException {
    setElementsX(datatype, new Count(count));
  }

  /** {@code MPI_Status_set_elements_x}. */
  public void setElementsX(Datatype datatype, Count count) throws MPIException {
    if (count.getCount() < 0) {
      throw MPI.COMM_WORLD.failure(new MpiError(MPI.ERR_COUNT, "the count is " + count.getCount()));
    }
    bytes = datatype.checkedMap().bytesOf(count.getCount());
  }

  /** {@code MPI_Test_cancelled}. */
  public boolean isCancelled() throws MPIException {
    return cancelled;
  }

  /** {@code MPI_Status_set_cancelled}. */
  public void setCancelled(boolean flag) throws MPIException {
    cancelled = flag;
  }

  /** The sender's rank. */
  public int getSource() {
    return source;
  }

  /** The message's tag. */
  public int getTag() {
    return tag;
  }

  /** Always {@code MPI.SUCCESS}: a call that fails throws, and returns no status. */
  public int getError() {
    return MPI.SUCCESS;
  }

  /** The request's index, after a call that completes any or some of several requests. */
  public int getIndex() {
    return index;
  }

  Status at(int requestIndex) {
    index = requestIndex;
    return this;
  }
}
