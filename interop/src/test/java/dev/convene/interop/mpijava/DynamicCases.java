package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;

import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/** Spawn, ports and names. The first argument is the job's role. */
public final class DynamicCases {
  private static final String NAME = DynamicCases.class.getName();

  private DynamicCases() {}

  public static void main(String[] arguments) throws MPIException {
    MPI.Init(arguments);
    COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
    switch (arguments[0]) {
      case "parent" -> parent();
      case "child" -> child(arguments[1]);
      case "server" -> server();
      case "client" -> client();
      default -> fail(arguments[0]);
    }
    Checks.passed(arguments[0]);
    MPI.Finalize();
  }

  private static void parent() throws MPIException {
    int[] codes = {-1, -1};
    failing(
        MPI.ERR_SPAWN,
        "no-such-program",
        () -> COMM_WORLD.spawn("./no-such-program", null, 2, MPI.INFO_NULL, 1, codes));
    same(codes, new int[] {MPI.ERR_SPAWN, MPI.ERR_SPAWN}, "codes");
    Info bad = new Info();
    bad.set("env", "NO_VALUE");
    failing(MPI.ERR_INFO_VALUE, "NO_VALUE", () -> COMM_WORLD.spawn("java", null, 1, bad, 1, null));

    Info second = new Info();
    second.set("env", "PLANTED=a b");
    second.set("wdir", "/");
    // Only the root's arguments count.
    String command = COMM_WORLD.getRank() == 1 ? "java" : "unused";
    String quick = "-XX:TieredStopAtLevel=1";
    Intercomm children =
        COMM_WORLD.spawnMultiple(
            new String[] {command, command},
            new String[][] {{quick, NAME, "child", "0"}, {quick, NAME, "child", "1"}},
            new int[] {1, 1},
            new Info[] {MPI.INFO_NULL, second},
            1,
            codes);
    same(codes, new int[] {MPI.SUCCESS, MPI.SUCCESS}, "codes");
    meet(children, false);
  }

  private static void child(String program) throws MPIException {
    same(COMM_WORLD.getAttr(MPI.APPNUM), Integer.valueOf(program), "the program's number");
    same(MPI.INFO_ENV.get("ompi_first_rank"), "0 1", "the programs' first ranks");
    boolean second = program.equals("1");
    same(System.getenv("PLANTED"), second ? "a b" : null, "env");
    same(System.getProperty("user.dir").equals("/"), second, "wdir");
    meet(Intercomm.getParent(), true);
    check(Intercomm.getParent().isNull(), "a parent that was disconnected");
  }

  /** Takes two connections in turn on one port, with a root other than rank 0. */
  private static void server() throws MPIException {
    String port = COMM_WORLD.getRank() == 1 ? Intracomm.openPort() : null;
    if (port != null) {
      Intracomm.publishName("service", port);
      failing(MPI.ERR_SERVICE, "service", () -> Intracomm.publishName("service", port));
      System.out.println("published");
    }
    meet(COMM_WORLD.accept(port, 1), false);
    meet(COMM_WORLD.accept(port, MPI.INFO_NULL, 1), false);
    if (port != null) {
      Intracomm.unpublishName("service", port);
      Intracomm.closePort(port);
      failing(MPI.ERR_NAME, "'service' is not published", () -> Intracomm.lookupName("service"));
    }
    failing(MPI.ERR_PORT, "not an open port", () -> COMM_WORLD.connect(port, 1));
    failing(MPI.ERR_PORT, "'made up'", () -> COMM_WORLD.accept("made up", 0));
  }

  private static void client() throws MPIException {
    String port = Intracomm.lookupName("service");
    meet(COMM_WORLD.connect(port, 0), true);
    meet(COMM_WORLD.connect(port, 1), true);
  }

  /** Both sides have two ranks, and each rank hears from both of the other side. */
  private static void meet(Intercomm inter, boolean high) throws MPIException {
    int[] theirs = new int[inter.getRemoteSize()];
    inter.allGather(new int[] {(high ? 10 : 20) + inter.getRank()}, 1, INT, theirs, 1, INT);
    same(theirs, high ? new int[] {20, 21} : new int[] {10, 11}, "the other side");
    Intracomm all = inter.merge(high);
    same(all.getRank(), COMM_WORLD.getRank() + (high ? 2 : 0), "merged");
    all.free();
    inter.disconnect();
  }

  /** Rank 1 ends the job while rank 0 waits. */
  private static void fail(String how) throws MPIException {
    COMM_WORLD.setErrhandler(MPI.ERRORS_ARE_FATAL);
    if (COMM_WORLD.getRank() == 0) {
      COMM_WORLD.barrier();
    } else if (how.equals("abort")) {
      COMM_WORLD.abort(42);
    } else {
      COMM_WORLD.send(new int[1], 1, INT, 7, 0);
    }
  }
}
