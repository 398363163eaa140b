package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Rendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * Finds the Head of a rendezvous, and calls it. Every method blocks. After a call that has failed,
 * the name is looked up anew; conf/java.security keeps the JVM from caching the answers.
 */
public final class RendezvousConnector {
  private static final int CONNECT_MILLIS = 3000;

  private final Rendezvous rendezvous;
  private final Duration patience;
  private final String version;
  private List<InetAddress> addresses = List.of();

  /**
   * @param patience how long to keep calling a Head that has another secret. For a moment, the name
   *     may still lead to the Head of an earlier job
   */
  public RendezvousConnector(Rendezvous rendezvous, Duration patience) {
    this(rendezvous, patience, NodeAddress.OWN_VERSION);
  }

  RendezvousConnector(Rendezvous rendezvous, Duration patience, String version) {
    this.rendezvous = rendezvous;
    this.patience = patience;
    this.version = version;
  }

  /** Whether the rendezvous names this host, whose name is {@code own}. */
  public boolean namesThisHost(String own) throws IOException {
    if (Hosts.isOwn(rendezvous.host(), own)) {
      return true;
    }
    for (InetAddress address : resolve()) {
      if (address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null) {
        return true;
      }
    }
    return false;
  }

  /** Tries each address in turn. The exception says what has happened at each. */
  public CheckIn.Answer call(CheckIn checkIn) throws IOException {
    StringJoiner problems = new StringJoiner(", ");
    for (InetAddress address : resolve()) {
      try (Socket socket = new Socket(Proxy.NO_PROXY)) {
        socket.connect(new InetSocketAddress(address, rendezvous.port()), CONNECT_MILLIS);
        CheckIn.Answer answer = exchange(socket, checkIn);
        addresses = answer instanceof CheckIn.Wait ? List.of(address) : List.of();
        return answer;
      } catch (IOException | MalformedException e) {
        String problem = String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
        problems.add(Interfaces.format(address) + " (" + problem + ")");
      }
    }
    addresses = List.of();
    throw new IOException("tried " + problems);
  }

  private CheckIn.Answer exchange(Socket socket, CheckIn checkIn) throws IOException {
    socket.setSoTimeout((int) RendezvousListener.CALL_LIMIT.toMillis());
    CheckInSocket call = CheckInSocket.ofCaller(socket, rendezvous.secret());
    call.send(version, RecordCodec.encode(CheckIn.class, checkIn));
    try {
      return call.receive(version, CheckIn.Answer.class);
    } catch (CheckInSocket.OtherVersion other) {
      return new CheckIn.Refused(
          Failure.CANNOT,
          "the Head at "
              + rendezvous
              + " has Convene "
              + other.version
              + ", but this is "
              + version);
    } catch (EncryptedSocket.Forged e) {
      return new CheckIn.Taken(
          "the Head at " + rendezvous + " has another secret than this host's --secret-file",
          patience);
    }
  }

  private List<InetAddress> resolve() throws IOException {
    if (addresses.isEmpty()) {
      try {
        addresses = List.of(InetAddress.getAllByName(rendezvous.host()));
      } catch (UnknownHostException e) {
        throw new IOException("the name " + rendezvous.host() + " does not resolve", e);
      }
    }
    return addresses;
  }
}
