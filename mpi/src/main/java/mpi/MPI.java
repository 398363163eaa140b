package mpi;

import dev.convene.comm.Communicator;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The constants of MPI, and the calls that concern the whole process.
 *
 * <pre>{@code
 * MPI.Init(args);
 * int[] sum = {MPI.COMM_WORLD.getRank()};
 * MPI.COMM_WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM);
 * MPI.Finalize();
 * }</pre>
 */
public final class MPI {
  // Ranks and tags with a meaning of their own.
  public static final int ANY_SOURCE = -1;
  public static final int ANY_TAG = -1;
  public static final int PROC_NULL = -2;
  public static final int ROOT = -4;
  public static final int UNDEFINED = -32766;

  // The version of the MPI Standard.
  public static final int VERSION = 3;
  public static final int SUBVERSION = 1;

  // Levels of thread support.
  public static final int THREAD_SINGLE = 0;
  public static final int THREAD_FUNNELED = 1;
  public static final int THREAD_SERIALIZED = 2;
  public static final int THREAD_MULTIPLE = 3;

  // Topologies.
  public static final int CART = 1;
  public static final int GRAPH = 2;
  public static final int DIST_GRAPH = 3;

  // Results of comparisons.
  public static final int IDENT = 0;
  public static final int CONGRUENT = 1;
  public static final int SIMILAR = 2;
  public static final int UNEQUAL = 3;

  // Keys of attributes.
  public static final int TAG_UB = 0;
  public static final int HOST = 1;
  public static final int IO = 2;
  public static final int WTIME_IS_GLOBAL = 3;
  public static final int APPNUM = 4;
  public static final int LASTUSEDCODE = 5;
  public static final int UNIVERSE_SIZE = 6;
  public static final int KEYVAL_INVALID = -1;

  // Sizes. As in C, the greatest length of a text counts a final NUL.
  public static final int BSEND_OVERHEAD = 128;
  public static final int MAX_OBJECT_NAME = 64;
  public static final int MAX_PORT_NAME = 1024;
  public static final int MAX_INFO_KEY = 36;
  public static final int MAX_INFO_VAL = 256;

  // Orders and distributions of arrays. No call of this API takes them.
  public static final int ORDER_C = 0;
  public static final int ORDER_FORTRAN = 1;
  public static final int DISTRIBUTE_BLOCK = 0;
  public static final int DISTRIBUTE_CYCLIC = 1;
  public static final int DISTRIBUTE_NONE = 2;
  public static final int DISTRIBUTE_DFLT_DARG = -1;

  // Error classes.
  public static final int SUCCESS = 0;
  public static final int ERR_BUFFER = 1;
  public static final int ERR_COUNT = 2;
  public static final int ERR_TYPE = 3;
  public static final int ERR_TAG = 4;
  public static final int ERR_COMM = 5;
  public static final int ERR_RANK = 6;
  public static final int ERR_REQUEST = 7;
  public static final int ERR_ROOT = 8;
  public static final int ERR_GROUP = 9;
  public static final int ERR_OP = 10;
  public static final int ERR_TOPOLOGY = 11;
  public static final int ERR_DIMS = 12;
  public static final int ERR_ARG = 13;
  public static final int ERR_UNKNOWN = 14;
  public static final int ERR_TRUNCATE = 15;
  public static final int ERR_OTHER = 16;
  public static final int ERR_INTERN = 17;
  public static final int ERR_IN_STATUS = 18;
  public static final int ERR_PENDING = 19;
  public static final int ERR_ACCESS = 20;
  public static final int ERR_AMODE = 21;
  public static final int ERR_ASSERT = 22;
  public static final int ERR_BAD_FILE = 23;
  public static final int ERR_BASE = 24;
  public static final int ERR_CONVERSION = 25;
  public static final int ERR_DISP = 26;
  public static final int ERR_DUP_DATAREP = 27;
  public static final int ERR_FILE_EXISTS = 28;
  public static final int ERR_FILE_IN_USE = 29;
  public static final int ERR_FILE = 30;
  public static final int ERR_INFO_KEY = 31;
  public static final int ERR_INFO_NOKEY = 32;
  public static final int ERR_INFO_VALUE = 33;
  public static final int ERR_INFO = 34;
  public static final int ERR_IO = 35;
  public static final int ERR_KEYVAL = 36;
  public static final int ERR_LOCKTYPE = 37;
  public static final int ERR_NAME = 38;
  public static final int ERR_NO_MEM = 39;
  public static final int ERR_NOT_SAME = 40;
  public static final int ERR_NO_SPACE = 41;
  public static final int ERR_NO_SUCH_FILE = 42;
  public static final int ERR_PORT = 43;
  public static final int ERR_QUOTA = 44;
  public static final int ERR_READ_ONLY = 45;
  public static final int ERR_RMA_CONFLICT = 46;
  public static final int ERR_RMA_SYNC = 47;
  public static final int ERR_SERVICE = 48;
  public static final int ERR_SIZE = 49;
  public static final int ERR_SPAWN = 50;
  public static final int ERR_UNSUPPORTED_DATAREP = 51;
  public static final int ERR_UNSUPPORTED_OPERATION = 52;
  public static final int ERR_WIN = 53;
  public static final int ERR_PROC_ABORTED = 74;
  public static final int ERR_LASTCODE = 92;
  public static final int ERR_SYSRESOURCE = -2;

  // Both of the first two end the whole job.
  public static final Errhandler ERRORS_ARE_FATAL = new Errhandler(true);
  public static final Errhandler ERRORS_ABORT = new Errhandler(true);
  public static final Errhandler ERRORS_RETURN = new Errhandler(false);

  public static final Intracomm COMM_WORLD = new Intracomm(ERRORS_ARE_FATAL, null);
  public static final Intracomm COMM_SELF = new Intracomm(ERRORS_ARE_FATAL, null);
  public static final Request REQUEST_NULL = new Request(null);
  public static final Group GROUP_EMPTY = new Group(dev.convene.comm.RankGroup.empty());
  public static final Info INFO_ENV = new Info(null, true);
  public static final Info INFO_NULL = new Info(null, false);

  public static final Op MAX = new Op(PredefinedOp.MAX);
  public static final Op MIN = new Op(PredefinedOp.MIN);
  public static final Op SUM = new Op(PredefinedOp.SUM);
  public static final Op PROD = new Op(PredefinedOp.PROD);
  public static final Op LAND = new Op(PredefinedOp.LAND);
  public static final Op LOR = new Op(PredefinedOp.LOR);
  public static final Op LXOR = new Op(PredefinedOp.LXOR);
  public static final Op BAND = new Op(PredefinedOp.BAND);
  public static final Op BOR = new Op(PredefinedOp.BOR);
  public static final Op BXOR = new Op(PredefinedOp.BXOR);
  public static final Op MINLOC = new Op(PredefinedOp.MINLOC);
  public static final Op MAXLOC = new Op(PredefinedOp.MAXLOC);

  public static final Datatype DATATYPE_NULL =
      new Datatype("MPI_DATATYPE_NULL", Primitive.BYTE, null);
  public static final Datatype BYTE = basic("BYTE", Primitive.BYTE, 1);
  public static final Datatype BOOLEAN = basic("BOOLEAN", Primitive.BOOLEAN, 1);
  public static final Datatype CHAR = basic("CHAR", Primitive.CHAR, 1);
  public static final Datatype SHORT = basic("SHORT", Primitive.SHORT, 1);
  public static final Datatype INT = basic("INT", Primitive.INT, 1);
  public static final Datatype LONG = basic("LONG", Primitive.LONG, 1);
  public static final Datatype FLOAT = basic("FLOAT", Primitive.FLOAT, 1);
  public static final Datatype DOUBLE = basic("DOUBLE", Primitive.DOUBLE, 1);
  public static final Datatype PACKED = basic("PACKED", Primitive.BYTE, 1);
  public static final Datatype FLOAT_COMPLEX = basic("FLOAT_COMPLEX", Primitive.FLOAT, 2);
  public static final Datatype DOUBLE_COMPLEX = basic("DOUBLE_COMPLEX", Primitive.DOUBLE, 2);

  // A value and an index, for MINLOC and MAXLOC. Each struct reads and writes the type after it.
  public static final Int2 int2 = new Int2();
  public static final Datatype INT2 = pair("INT2", int2);
  public static final ShortInt shortInt = new ShortInt();
  public static final Datatype SHORT_INT = pair("SHORT_INT", shortInt);
  public static final LongInt longInt = new LongInt();
  public static final Datatype LONG_INT = pair("LONG_INT", longInt);
  public static final FloatInt floatInt = new FloatInt();
  public static final Datatype FLOAT_INT = pair("FLOAT_INT", floatInt);
  public static final DoubleInt doubleInt = new DoubleInt();
  public static final Datatype DOUBLE_INT = pair("DOUBLE_INT", doubleInt);

  /** Open MPI's class has this constructor too. An instance has no use. */
  public MPI() {}

  /** Joins the job, and returns the arguments. With no launcher, the world has one rank. */
  public static String[] Init(String[] args) throws MPIException {
    InitThread(args, THREAD_SINGLE);
    return args;
  }

  /** As {@link #Init}. It returns the required level, and every level allows all threads' calls. */
  public static int InitThread(String[] args, int required) throws MPIException {
    try {
      Lifecycle.initialize(required);
      return required;
    } catch (RuntimeException e) {
      throw ERRORS_RETURN.handle(e);
    }
  }

  /** Waits for the other ranks to call it too, and leaves the job. */
  public static void Finalize() throws MPIException {
    try {
      Errhandler.run(Lifecycle::finish);
    } finally {
      if (Lifecycle.isRunning()) {
        Errhandler.run(Lifecycle::close);
      }
    }
  }

  /** {@code MPI_Initialized}. */
  public static boolean isInitialized() throws MPIException {
    return Lifecycle.isInitialized();
  }

  /** {@code MPI_Finalized}. */
  public static boolean isFinalized() throws MPIException {
    return Lifecycle.isInitialized() && !Lifecycle.isRunning();
  }

  /** {@code MPI_Query_thread}. */
  public static int queryThread() throws MPIException {
    return Errhandler.call(Lifecycle::threadLevel);
  }

  /** {@code MPI_Is_thread_main}. */
  public static boolean isThreadMain() throws MPIException {
    return Errhandler.call(Lifecycle::isMainThread);
  }

  /** Seconds since a time in this process's past. */
  public static double wtime() throws MPIException {
    return Lifecycle.seconds();
  }

  /** The unit of {@link #wtime}, in seconds. */
  public static double wtick() throws MPIException {
    return 1e-9;
  }

  /** {@code MPI_Get_version}. */
  public static Version getVersion() {
    return new Version();
  }

  /** {@code MPI_Get_library_version}. */
  public static String getLibVersion() {
    return Optional.ofNullable(MPI.class.getModule().getDescriptor())
        .flatMap(module -> module.rawVersion())
        .map(version -> "Convene " + version)
        .orElse("Convene");
  }

  /** The launcher's name for this rank's host. */
  public static String getProcessorName() throws MPIException {
    return Errhandler.call(() -> Communicator.world().host());
  }

  /** {@code MPI_Buffer_attach}. */
  public static void attachBuffer(byte[] buffer) throws MPIException {
    Errhandler.run(() -> DetachedSends.attach(buffer));
  }

  /** Waits for the sends that use the attached buffer, and returns it. Null if there is none. */
  public static byte @Nullable [] detachBuffer() throws MPIException {
    return Errhandler.<byte @Nullable []>call(DetachedSends::detach);
  }

  /** {@code MPI_Pcontrol}, which the Standard defines to do nothing. */
  public static void pControl(int level, @Nullable Object obj) {}

  /** A direct buffer in the native byte order. */
  public static ByteBuffer newByteBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.BYTE);
  }

  /** A direct buffer in the native byte order. */
  public static CharBuffer newCharBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.CHAR).asCharBuffer();
  }

  /** A direct buffer in the native byte order. */
  public static ShortBuffer newShortBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.SHORT).asShortBuffer();
  }

  /** A direct buffer in the native byte order. */
  public static IntBuffer newIntBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.INT).asIntBuffer();
  }

  /** A direct buffer in the native byte order. */
  public static LongBuffer newLongBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.LONG).asLongBuffer();
  }

  /** A direct buffer in the native byte order. */
  public static FloatBuffer newFloatBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.FLOAT).asFloatBuffer();
  }

  /** A direct buffer in the native byte order. */
  public static DoubleBuffer newDoubleBuffer(int capacity) {
    return DirectBuffers.allocate(capacity, Primitive.DOUBLE).asDoubleBuffer();
  }

  /** The same memory, from this index on. */
  public static ByteBuffer slice(ByteBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice().order(ByteOrder.nativeOrder());
  }

  /** The same memory, from this index on. */
  public static ByteBuffer slice(byte[] buf, int offset) {
    return ByteBuffer.wrap(buf).position(offset).slice().order(ByteOrder.nativeOrder());
  }

  /** The same memory, from this index on. */
  public static CharBuffer slice(CharBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static CharBuffer slice(char[] buf, int offset) {
    return CharBuffer.wrap(buf).position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static ShortBuffer slice(ShortBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static ShortBuffer slice(short[] buf, int offset) {
    return ShortBuffer.wrap(buf).position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static IntBuffer slice(IntBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static IntBuffer slice(int[] buf, int offset) {
    return IntBuffer.wrap(buf).position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static LongBuffer slice(LongBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static LongBuffer slice(long[] buf, int offset) {
    return LongBuffer.wrap(buf).position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static FloatBuffer slice(FloatBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static FloatBuffer slice(float[] buf, int offset) {
    return FloatBuffer.wrap(buf).position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** The same memory, from this index on. */
  public static DoubleBuffer slice(double[] buf, int offset) {
    return DoubleBuffer.wrap(buf).position(offset).slice();
  }

  private static Datatype basic(String name, Primitive primitive, int parts) {
    return new Datatype("MPI_" + name, primitive, new TypeMap(primitive, parts));
  }

  private static Datatype pair(String name, Struct fields) {
    return new Datatype("MPI_" + name, Primitive.BYTE, fields.datatype().map());
  }
}
