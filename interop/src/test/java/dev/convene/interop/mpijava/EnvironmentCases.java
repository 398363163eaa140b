package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;

import java.util.List;
import mpi.Info;
import mpi.MPI;
import mpi.MPIException;

/** Info objects, and what a rank can ask of its job. */
final class EnvironmentCases {
  private EnvironmentCases() {}

  static void run() throws MPIException {
    Info info = new Info();
    info.set("b", "1");
    info.set("a", "2");
    info.set("b", "3");
    Info copy = info.dup();
    info.delete("b");
    same(List.of(copy.size(), copy.getKey(1), copy.get("b")), List.of(2, "a", "3"), "a copy");
    check(info.get("b") == null, "deleted");
    failing(MPI.ERR_INFO_NOKEY, "'b'", () -> info.delete("b"));
    failing(MPI.ERR_INFO_KEY, "longer", () -> info.set("k".repeat(MPI.MAX_INFO_KEY), "v"));
    failing(MPI.ERR_INFO_VALUE, "longer", () -> info.set("k", "v".repeat(MPI.MAX_INFO_VAL + 1)));
    info.free();
    check(info.isNull() && MPI.INFO_NULL.isNull() && !MPI.INFO_ENV.isNull(), "null");
    failing(MPI.ERR_INFO, "freed", info::size);

    same(MPI.INFO_ENV.get("maxprocs"), String.valueOf(COMM_WORLD.getSize()), "maxprocs");
    same(MPI.INFO_ENV.get("host"), MPI.getProcessorName(), "host");
    same(MPI.INFO_ENV.get("thread_level"), "MPI_THREAD_MULTIPLE", "thread_level");
    same(COMM_WORLD.getAttr(MPI.TAG_UB), Integer.MAX_VALUE, "the largest tag");
    same(COMM_WORLD.getAttr(MPI.APPNUM), 0, "the program's number");
    check((int) COMM_WORLD.getAttr(MPI.UNIVERSE_SIZE) > 0, "the universe");
    same(
        List.of(MPI.queryThread(), MPI.isThreadMain()), List.of(MPI.THREAD_MULTIPLE, true), "main");
    same(MPI.getVersion().getVersion(), MPI.VERSION, "version");
    check(MPI.getLibVersion().startsWith("Convene"), "library");
    double before = MPI.wtime();
    COMM_WORLD.barrier();
    check(MPI.wtime() >= before + MPI.wtick(), "the clock runs");
  }
}
