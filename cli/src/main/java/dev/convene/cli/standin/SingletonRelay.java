package dev.convene.cli.standin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.text.Ranges;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;

/**
 * The rank that takes a {@link Singleton}'s place in a job. It greets its Node and the singleton,
 * each as PMI-1 requires, and then copies bytes between the two until either closes.
 */
public final class SingletonRelay {
  /** The entry point's first argument. The singleton's port and host follow it. */
  public static final String FLAG = "--serve-singleton";

  private static final int GREETING_MILLIS = 60_000;

  private SingletonRelay() {}

  public static int serve(Caller caller) throws JobException {
    List<String> words = caller.arguments();
    Map<String, String> variables = caller.environment();
    String address = variables.get("PMI_PORT");
    if (words.size() != 3 || address == null) {
      throw new JobException(FLAG + " is for Convene's own use");
    } else if (!words.getLast().equals(caller.host())) {
      throw new JobException(
          "a program with no launcher can spawn only from the first of the job's hosts, which is "
              + caller.host());
    }
    try (Socket node = connect(address.substring(address.indexOf(':') + 1));
        Socket singleton = connect(words.get(1))) {
      send(node, "cmd=initack pmiid=" + variables.get("PMI_ID"));
      skipTo(node, "cmd=set debug=");
      send(singleton, "cmd=singinit authtype=none");
      skipTo(singleton, "cmd=singinit ");
      send(
          singleton,
          "cmd=singinit_info versionok=yes stdio=no kvsname=" + variables.get("CONVENE_JOB"));
      node.setSoTimeout(0);
      singleton.setSoTimeout(0);
      Thread.ofPlatform().daemon().start(() -> copy(node, singleton));
      copy(singleton, node);
      return 0;
    } catch (IOException e) {
      throw new JobException("cannot reach the program that ran mpiexec: " + e.getMessage());
    }
  }

  private static Socket connect(String port) throws IOException {
    Socket socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), Ranges.number(port));
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(GREETING_MILLIS);
    return socket;
  }

  private static void send(Socket socket, String line) throws IOException {
    socket.getOutputStream().write((line + "\n").getBytes(US_ASCII));
  }

  /** Reads through the line that starts so, and no byte more. */
  private static void skipTo(Socket socket, String start) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next; (next = socket.getInputStream().read()) >= 0; ) {
      if (next != '\n') {
        line.append((char) next);
      } else if (line.toString().startsWith(start)) {
        return;
      } else {
        line.setLength(0);
      }
    }
    throw new EOFException("the connection was closed");
  }

  private static void copy(Socket from, Socket to) {
    try (to) {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException closed) {
      // The Node judges this end, by whether the singleton has finalized.
    }
  }
}
