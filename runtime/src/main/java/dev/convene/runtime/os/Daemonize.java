package dev.convene.runtime.os;

/** Detaches this process from the terminal and the streams of its parent. */
public final class Daemonize {
  private Daemonize() {}

  /** Starts a new session, so that Ctrl-C and a terminal's hang-up no longer reach this process. */
  public static void leaveSession() {
    Libc.setsid();
  }

  /** Redirects stdin, stdout and stderr to /dev/null, and changes to the root directory. */
  public static void leaveStreams() {
    int nothing = Descriptors.open("/dev/null", Descriptors.O_RDWR, 0);
    for (int stream = 0; stream <= 2; stream++) {
      Libc.dup2(nothing, stream);
    }
    Descriptors.close(nothing);
    Libc.chdir(new byte[] {'/'});
  }
}
