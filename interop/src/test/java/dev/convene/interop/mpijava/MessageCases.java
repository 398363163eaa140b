package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.contents;
import static dev.convene.interop.mpijava.Checks.direct;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import mpi.Comm;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;

/** Messages in every mode, around a ring. */
final class MessageCases {
  /** More ints than an eager message holds. */
  static final int LONG = 100_000;

  private final Comm comm = COMM_WORLD.dup();
  private final int rank = comm.getRank();
  private final int next = (rank + 1) % comm.getSize();
  private final int previous = (rank + comm.getSize() - 1) % comm.getSize();

  private MessageCases() throws MPIException {}

  static void run() throws MPIException {
    List<Case> cases =
        List.of(
            MessageCases::modes,
            MessageCases::kindsOfBuffer,
            MessageCases::synchronous,
            MessageCases::buffered,
            MessageCases::persistent,
            MessageCases::probes,
            MessageCases::completions,
            MessageCases::errors);
    for (Case each : cases) {
      MessageCases ring = new MessageCases();
      each.run(ring);
      ring.comm.free();
    }
  }

  private interface Case {
    void run(MessageCases ring) throws MPIException;
  }

  private void modes() throws MPIException {
    IntBuffer got = MPI.newIntBuffer(8);
    Request[] requests = new Request[16];
    for (int tag = 0; tag < 8; tag++) {
      requests[tag] = comm.iRecv(MPI.slice(got, tag), 1, INT, previous, tag);
    }
    comm.barrier();
    int[] sent = ints(8, i -> 10 * rank + i);
    comm.send(sent, 1, INT, next, 0);
    comm.bSend(MPI.slice(sent, 1), 1, INT, next, 1);
    comm.sSend(MPI.slice(sent, 2), 1, INT, next, 2);
    comm.rSend(MPI.slice(sent, 3), 1, INT, next, 3);
    requests[8] = comm.iSend(direct(sent[4]), 1, INT, next, 4);
    requests[9] = comm.ibSend(direct(sent[5]), 1, INT, next, 5);
    requests[10] = comm.isSend(direct(sent[6]), 1, INT, next, 6);
    requests[11] = comm.irSend(direct(sent[7]), 1, INT, next, 7);
    Arrays.fill(requests, 12, 16, MPI.REQUEST_NULL);
    Status seventh = Request.waitAllStatus(requests)[7];
    same(contents(got), ints(8, i -> 10 * previous + i), "all modes");
    same(List.of(seventh.getSource(), seventh.getTag()), List.of(previous, 7), "envelope");
    check(Arrays.stream(requests).allMatch(Request::isNull), "completed requests are null");

    int[] replaced = ints(LONG, i -> rank + i);
    comm.sendRecvReplace(replaced, LONG, INT, next, 0, MPI.ANY_SOURCE, MPI.ANY_TAG);
    same(replaced, ints(LONG, i -> previous + i), "replaced");

    int[] shifted = ints(LONG + 1, i -> rank + i);
    comm.sendRecv(shifted, LONG, INT, next, 0, MPI.slice(shifted, 1), LONG, INT, previous, 0);
    same(shifted, ints(LONG + 1, i -> i == 0 ? rank : previous + i - 1), "into a slice of itself");

    Status none = comm.sendRecv(null, 0, INT, MPI.PROC_NULL, 1, sent, 8, INT, MPI.PROC_NULL, 1);
    same(
        List.of(none.getSource(), none.getTag(), none.getCount(INT)),
        List.of(MPI.PROC_NULL, MPI.ANY_TAG, 0),
        "the status from no rank");
  }

  private void kindsOfBuffer() throws MPIException {
    boolean[] flags = new boolean[3];
    Status status = pass(new boolean[] {true, true}, flags, 2, MPI.BOOLEAN);
    same(flags, new boolean[] {true, true, false}, "booleans");
    same(status.getCount(MPI.BOOLEAN), 2, "count");

    char[] letters = new char[3];
    pass(MPI.newCharBuffer(2).put("ab"), MPI.slice(letters, 1), 2, MPI.CHAR);
    same(letters, new char[] {0, 'a', 'b'}, "a buffer starts at 0, whatever its position");

    ByteBuffer bytes = MPI.newByteBuffer(16);
    status = pass(new double[] {1.5, rank}, bytes, 2, DOUBLE);
    same(bytes.getDouble(8), (double) previous, "doubles in a byte buffer");
    same(status.getCount(BYTE), 16, "bytes");
    same(status.getCount(MPI.DOUBLE_COMPLEX), 1, "complex numbers");

    long[] longs = new long[1];
    pass(MPI.newLongBuffer(1).put(0, -3), longs, 1, MPI.LONG);
    short[] shorts = new short[1];
    pass(MPI.newShortBuffer(4).put(0, (short) 4), shorts, 1, MPI.SHORT);
    float[] floats = new float[1];
    pass(MPI.slice(MPI.newFloatBuffer(2).put(1, 5), 1), floats, 1, MPI.FLOAT);
    same(List.of(longs[0], shorts[0], floats[0]), List.of(-3L, (short) 4, 5f), "other types");
  }

  private void synchronous() throws MPIException {
    Request send = comm.isSend(direct(rank), 1, INT, next, 0);
    comm.probe(previous, 0);
    comm.barrier();
    check(!send.test(), "a synchronous send waits for its receive");
    comm.barrier();
    comm.recv(new int[1], 1, INT, previous, 0);
    send.waitFor();
  }

  private void buffered() throws MPIException {
    int[] sent = ints(LONG, i -> rank + i);
    byte[] room = new byte[Integer.BYTES * LONG + MPI.BSEND_OVERHEAD];
    MPI.attachBuffer(room);
    comm.bSend(sent, LONG, INT, next, 0);
    Arrays.fill(sent, -1);
    failing(MPI.ERR_BUFFER, "does not fit", () -> comm.bSend(sent, LONG, INT, next, 0));
    comm.barrier();
    comm.recv(sent, LONG, INT, previous, 0);
    same(sent, ints(LONG, i -> previous + i), "a buffered send takes a copy");
    same(System.identityHashCode(MPI.detachBuffer()), System.identityHashCode(room), "detached");
  }

  private void persistent() throws MPIException {
    IntBuffer sent = MPI.newIntBuffer(1);
    IntBuffer got = MPI.newIntBuffer(1);
    Prequest receive = comm.recvInit(got, 1, INT, previous, 0);
    for (Prequest send :
        List.of(
            comm.sendInit(sent, 1, INT, next, 0),
            comm.bSendInit(sent, 1, INT, next, 0),
            comm.sSendInit(sent, 1, INT, next, 0),
            comm.rSendInit(sent, 1, INT, next, 0))) {
      for (int round = 0; round < 2; round++) {
        sent.put(0, 10 * rank + round);
        receive.start();
        failing(MPI.ERR_REQUEST, "active", receive::start);
        comm.barrier();
        Prequest.startAll(new Prequest[] {send});
        Request.waitAll(new Request[] {send, receive});
        same(got.get(0), 10 * previous + round, "persistent");
      }
      check(!send.isNull(), "an inactive request is not null");
      same(Request.waitAny(new Request[] {send}), MPI.UNDEFINED, "inactive");
      send.free();
      check(send.isNull(), "a freed request is null");
    }
  }

  private void probes() throws MPIException {
    Message message = new Message();
    check(comm.iProbe(previous, 9) == null, "no such message");
    check(message.imProbe(previous, 9, comm) == null && message.isNull(), "nothing matched");
    Request[] sends = {
      comm.iSend(direct(1, 2, 3), 3, INT, next, 1), comm.iSend(direct(4), 1, INT, next, 1)
    };
    same(comm.probe(MPI.ANY_SOURCE, 1).getCount(INT), 3, "probed count");
    same(comm.iProbe(previous, 1).getCount(DOUBLE), MPI.UNDEFINED, "part of a double");
    same(message.mProbe(previous, MPI.ANY_TAG, comm).getCount(INT), 3, "matched count");
    Message second = new Message();
    same(second.mProbe(previous, 1, comm).getCount(INT), 1, "the first message is reserved");
    IntBuffer got = MPI.newIntBuffer(4);
    second.imRecv(MPI.slice(got, 3), 1, INT).waitFor();
    same(message.mRecv(got, 3, INT).getSource(), previous, "source");
    same(contents(got), new int[] {1, 2, 3, 4}, "matched receives");
    check(message.isNull() && second.isNull(), "received messages are null");
    message.mProbe(MPI.PROC_NULL, 0, comm);
    check(message.isNoProc(), "a message from no rank");
    same(message.mRecv(got, 3, INT).getCount(INT), 0, "it is empty");
    Request.waitAll(sends);
  }

  private void completions() throws MPIException {
    Request[] receives = new Request[4];
    for (int tag = 0; tag < receives.length; tag++) {
      receives[tag] = comm.iRecv(MPI.newIntBuffer(1), 1, INT, previous, tag);
    }
    check(Request.testAnyStatus(receives) == null && !Request.testAll(receives), "none is done");
    same(Request.testSome(receives), new int[0], "none is done");
    comm.barrier();
    comm.send(new int[1], 1, INT, next, 2);
    Status any = Request.waitAnyStatus(receives);
    same(List.of(any.getIndex(), any.getTag()), List.of(2, 2), "any");
    comm.barrier();
    comm.send(new int[1], 1, INT, next, 1);
    same(Request.waitSome(receives), new int[] {1}, "some");
    comm.barrier();
    comm.send(new int[1], 1, INT, next, 0);
    while (receives[0].getStatus() == null) {
      Thread.onSpinWait();
    }
    check(!receives[0].isNull(), "getStatus leaves the request");
    receives[3].cancel();
    Status[] all = Request.waitAllStatus(receives);
    check(all[3].isCancelled() && !all[0].isCancelled(), "cancelled");
    check(Request.waitSome(receives) == null && Request.testSome(receives) == null, "none active");
    same(Request.testAnyStatus(receives).getIndex(), MPI.UNDEFINED, "none active");
  }

  private void errors() throws MPIException {
    int[] two = new int[2];
    failing(MPI.ERR_RANK, "no rank 99", () -> comm.send(two, 1, INT, 99, 0));
    failing(MPI.ERR_TAG, "-5", () -> comm.recv(two, 1, INT, previous, -5));
    failing(MPI.ERR_COUNT, "-1", () -> comm.send(two, -1, INT, next, 0));
    failing(
        MPI.ERR_BUFFER, "0 to 12 of a buffer that has 8", () -> comm.send(two, 3, INT, next, 0));
    IntBuffer first = IntBuffer.wrap(two).slice(0, 1);
    failing(
        MPI.ERR_BUFFER, "0 to 8 of a buffer that has 4", () -> comm.send(first, 2, INT, next, 0));
    failing(MPI.ERR_BUFFER, "int[][]", () -> comm.send(new int[1][1], 1, INT, next, 0));
    failing(MPI.ERR_TYPE, "null", () -> comm.send(two, 1, MPI.DATATYPE_NULL, next, 0));

    Request[] requests = {
      comm.iSend(direct(1, 2), 2, INT, next, 0), comm.iRecv(direct(0), 1, INT, previous, 0)
    };
    failing(MPI.ERR_TRUNCATE, "2 ints", () -> Request.waitAll(requests));
    check(requests[1].isNull(), "a failed request is null");
    requests[0].waitFor();
  }

  private Status pass(Object sent, Object received, int count, Datatype type) throws MPIException {
    return comm.sendRecv(sent, count, type, next, 0, received, count, type, previous, 0);
  }
}
