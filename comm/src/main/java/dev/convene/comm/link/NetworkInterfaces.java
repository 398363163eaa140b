package dev.convene.comm.link;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** This host's IP addresses, and the order in which to try another host's addresses. */
record NetworkInterfaces(List<InterfaceAddress> own) {
  private static final String VARIABLE = "CONVENE_IFACE";

  /**
   * The addresses of the interface that the user chose, or else of all interfaces but the loopback.
   */
  static NetworkInterfaces find() throws IOException {
    String chosen = System.getenv(VARIABLE);
    List<InterfaceAddress> own = new ArrayList<>();
    for (NetworkInterface candidate : NetworkInterface.networkInterfaces().toList()) {
      if (candidate.isUp()
          && (chosen == null ? !candidate.isLoopback() : candidate.getName().equals(chosen))) {
        own.addAll(candidate.getInterfaceAddresses());
      }
    }
    own.removeIf(
        entry ->
            !(entry.getAddress() instanceof Inet4Address)
                && entry.getAddress().isLinkLocalAddress());
    if (chosen != null && own.isEmpty()) {
      throw new IOException(VARIABLE + " names '" + chosen + "', which has no address here");
    }
    return new NetworkInterfaces(own);
  }

  /**
   * The addresses to publish. A host with no network publishes the loopback, since its peers can
   * only be on the same machine.
   */
  List<InetAddress> addresses() {
    return own.isEmpty()
        ? List.of(InetAddress.getLoopbackAddress())
        : own.stream().map(InterfaceAddress::getAddress).toList();
  }

  /**
   * Sorts a peer's addresses. Those on a shared subnet come first. One that this host has too, such
   * as that of Docker's bridge, comes last.
   */
  List<InetSocketAddress> bestFirst(List<InetSocketAddress> theirs) {
    return theirs.stream().sorted(Comparator.comparingInt(a -> cost(a.getAddress()))).toList();
  }

  private int cost(InetAddress address) {
    if (addresses().contains(address)) {
      return 4;
    }
    boolean near = own.stream().anyMatch(entry -> covers(entry, address));
    return (near ? 0 : 2) + (address instanceof Inet4Address ? 0 : 1);
  }

  private static boolean covers(InterfaceAddress subnet, InetAddress address) {
    byte[] ours = subnet.getAddress().getAddress();
    byte[] theirs = address.getAddress();
    boolean same = ours.length == theirs.length;
    for (int bit = 0; same && bit < subnet.getNetworkPrefixLength(); bit++) {
      same = ((ours[bit / 8] ^ theirs[bit / 8]) & (0x80 >> (bit % 8))) == 0;
    }
    return same;
  }
}
