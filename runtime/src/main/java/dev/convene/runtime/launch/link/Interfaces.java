package dev.convene.runtime.launch.link;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** This host's network addresses. */
public final class Interfaces {
  /** An address, and the name of its interface. */
  public record Address(String iface, InetAddress address) {}

  private Interfaces() {}

  /** Whether a choice of interfaces, such as {@code ^lo,docker0}, names those not to use. */
  public static boolean excludes(String choice) {
    return choice.startsWith("^");
  }

  /**
   * The addresses that another host might reach, or if there are none, those of loopback.
   *
   * @param excluded the interfaces and subnets to leave out, with commas between them
   */
  static List<Address> reachable(String excluded) throws JobException {
    List<Address> loopback = new ArrayList<>();
    List<Address> outer = new ArrayList<>();
    for (Address each : all()) {
      boolean allowed = true;
      for (String choice : excluded.split(",", -1)) {
        allowed &= choice.isEmpty() || !fits(each, choice);
      }
      if (each.address().isLoopbackAddress()) {
        loopback.add(each);
      } else if (allowed) {
        outer.add(each);
      }
    }
    return outer.isEmpty() ? loopback : outer;
  }

  private static boolean fits(Address address, String choice) {
    return address.iface().equals(choice) || isIn(address.address(), choice);
  }

  /**
   * The address of the interface with this name, or an address in a subnet such as {@code
   * 10.1.0.0/16}. From a list with commas, it takes the first entry that this host has.
   */
  public static Address find(String wanted) throws JobException {
    List<Address> all = all();
    for (String choice : wanted.split(",", -1)) {
      for (Address each : all) {
        if (fits(each, choice)) {
          return each;
        }
      }
    }
    throw new JobException(
        "--iface "
            + RawText.quoted(wanted)
            + " fits no interface that is up here; there are "
            + all.stream()
                .map(each -> each.iface() + " (" + format(each.address()) + ")")
                .collect(joining(", ")));
  }

  static String format(InetAddress address) {
    return address.getHostAddress().split("%", 2)[0];
  }

  /**
   * All usable addresses, IPv4 first. A link-local IPv6 address is left out, since the other host
   * would need the name of its own interface.
   */
  private static List<Address> all() throws JobException {
    List<Address> all = new ArrayList<>();
    List<Address> ipv6 = new ArrayList<>();
    try {
      for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        for (InetAddress address :
            each.isUp() ? Collections.list(each.getInetAddresses()) : List.<InetAddress>of()) {
          if (address instanceof Inet4Address || !address.isLinkLocalAddress()) {
            (address instanceof Inet4Address ? all : ipv6)
                .add(new Address(each.getName(), address));
          }
        }
      }
    } catch (SocketException e) {
      throw new JobException("cannot list the network interfaces: " + e.getMessage());
    }
    all.addAll(ipv6);
    return all;
  }

  private static boolean isIn(InetAddress address, String subnet) {
    String[] parts = subnet.split("/", 2);
    try {
      byte[] own = address.getAddress();
      byte[] base = InetAddress.ofLiteral(parts[0]).getAddress();
      int hostBits = parts.length == 1 ? 0 : 8 * base.length - Integer.parseInt(parts[1]);
      return own.length == base.length
          && new BigInteger(1, own).xor(new BigInteger(1, base)).bitLength() <= hostBits;
    } catch (IllegalArgumentException notASubnet) {
      return false;
    }
  }
}
