package dev.convene.cli.doctor;

import static dev.convene.cli.doctor.Finding.Check.LINKS;

import dev.convene.pmix.Fence;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Times;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Connects each host to the next, as the ranks of an MPI would: to a port that Linux has chosen, on
 * each of that host's addresses. Convene's own links do not show whether this works, since they may
 * use one address and the ports of {@code --ports}.
 *
 * <p>A listener answers with a number that it has published, so that another host with the same
 * address is not taken for it, and with its time.
 */
final class LinkCheck {
  private static final int CONNECT_MILLIS = 2000;
  private static final int MAX_ADDRESSES = 8;
  private static final Duration FENCE_LIMIT = Duration.ofSeconds(25);
  private static final Duration MAX_CLOCK_DIFFERENCE = Duration.ofSeconds(5);

  private final Pmix pmix;
  private final List<String> reached = new ArrayList<>();
  private final List<String> missed = new ArrayList<>();
  private Duration clockDifference = Duration.ZERO;

  LinkCheck(Pmix pmix) {
    this.pmix = pmix;
  }

  /** If the user has chosen an interface, the other addresses do not matter. */
  List<Finding> run(boolean hasChosenInterface) {
    int size = pmix.get(Keys.JOB_SIZE);
    if (size == 1) {
      return List.of();
    }
    Proc next = pmix.peer((pmix.self().rank() + 1) % size);
    try (ServerSocket listener = new ServerSocket(0)) {
      long id = ThreadLocalRandom.current().nextLong();
      Threads.PROCESS.start("doctor-listener", () -> answer(listener, id));
      pmix.put(Scope.GLOBAL, "addresses", Value.of(String.join(" ", ownAddresses())));
      pmix.put(Scope.GLOBAL, "port", Value.of(listener.getLocalPort()));
      pmix.put(Scope.GLOBAL, "id", Value.of(id));
      pmix.commit();
      pmix.fence(Fence.all().within(FENCE_LIMIT));
      for (String address : pmix.get(next, "addresses").asString().split(" ", -1)) {
        if (!address.isEmpty()) {
          connect(address, pmix.get(next, "port").asInt(), pmix.get(next, "id").asLong());
        }
      }
      pmix.fence(Fence.all().within(FENCE_LIMIT));
      return findings(pmix.get(next, Keys.HOST_NAME), hasChosenInterface);
    } catch (IOException | PmixException e) {
      return List.of(
          LINKS.warning(
              "they could not be tried: " + e.getMessage(), "fix the other problems first"));
    }
  }

  private List<Finding> findings(String next, boolean hasChosenInterface) {
    List<Finding> findings = new ArrayList<>();
    String failed = "cannot connect to " + next + " at " + String.join(" or ", missed);
    if (reached.isEmpty()) {
      findings.add(
          LINKS.problem(
              missed.isEmpty() ? next + " has no address but loopback" : failed,
              "let the firewall pass TCP between the hosts, on the ports of net.ipv4.ip_local_port_range"));
    } else if (!missed.isEmpty() && !hasChosenInterface) {
      findings.add(
          LINKS.warning(
              failed + ", and an MPI that tries there may hang",
              "give --iface with the interface or the subnet of " + reached.getFirst()));
    } else {
      findings.add(LINKS.ok("ranks can connect to the next host over TCP"));
    }
    if (clockDifference.compareTo(MAX_CLOCK_DIFFERENCE) > 0) {
      findings.add(
          LINKS.warning(
              "the clock of " + next + " differs by " + Times.format(clockDifference),
              "run NTP on the hosts, or the times of files and of output will mislead"));
    }
    return findings;
  }

  private void connect(String address, int port, long id) {
    try (Socket socket = new Socket()) {
      socket.setSoTimeout(CONNECT_MILLIS);
      socket.connect(new InetSocketAddress(InetAddress.ofLiteral(address), port), CONNECT_MILLIS);
      DataInputStream in = new DataInputStream(socket.getInputStream());
      if (in.readLong() == id) {
        clockDifference = Duration.ofMillis(in.readLong() - System.currentTimeMillis()).abs();
        reached.add(address);
        return;
      }
    } catch (IOException expected) {
      // The address counts as missed.
    }
    missed.add(address);
  }

  private static void answer(ServerSocket listener, long id) {
    while (!listener.isClosed()) {
      try (Socket socket = listener.accept()) {
        DataOutputStream out = new DataOutputStream(socket.getOutputStream());
        out.writeLong(id);
        out.writeLong(System.currentTimeMillis());
      } catch (IOException expected) {
        // The caller has gone, or the listener was closed.
      }
    }
  }

  private static List<String> ownAddresses() throws IOException {
    List<String> addresses = new ArrayList<>();
    for (NetworkInterface each : NetworkInterface.networkInterfaces().toList()) {
      if (each.isUp()) {
        each.inetAddresses()
            .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
            .forEach(address -> addresses.add(address.getHostAddress().split("%", 2)[0]));
      }
    }
    return addresses.subList(0, Math.min(addresses.size(), MAX_ADDRESSES));
  }
}
