package dev.convene.runtime.os;

/** How a process cuts its ties to whoever started it. */
public final class Daemonize {
  private Daemonize() {}

  /** From now on, no terminal's keys or hang-up reach it. */
  public static void leaveSession() {
    Libc.SETSID.call();
  }

  /** Its three streams lead nowhere, and it keeps no folder busy. */
  public static void leaveStreams() {
    int nothing = Descriptors.open("/dev/null", Descriptors.O_RDWR, 0);
    for (int stream = 0; stream <= 2; stream++) {
      Libc.DUP2.call(nothing, stream);
    }
    Descriptors.close(nothing);
    Libc.CHDIR.call(NativeMemory.path("/"));
  }
}
