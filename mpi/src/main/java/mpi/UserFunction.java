package mpi;

import java.nio.ByteBuffer;

/**
 * The function of an {@link Op}. A subclass overrides one of the two methods. Either replaces each
 * item of its second argument with "first op second", and may get a part of the data at a time.
 */
public abstract class UserFunction {
  /** For subclasses. */
  public UserFunction() {}

  /** Combines two arrays of the datatype's base type. */
  public void call(Object inVec, Object inOutVec, int count, Datatype datatype)
      throws MPIException {
    throw new UnsupportedOperationException(getClass().getName() + " overrides no call method");
  }

  /** Combines two buffers in the native byte order. By default it calls the form for arrays. */
  public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype)
      throws MPIException {
    Items right = new Items(inOut, 0, inOut.capacity(), TypeMap.BYTE);
    Object result = right.toArray(datatype.base);
    call(
        new Items(in, 0, in.capacity(), TypeMap.BYTE).toArray(datatype.base),
        result,
        count,
        datatype);
    right.fromArray(result, datatype.base);
  }
}
