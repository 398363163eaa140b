package dev.convene.comm.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.comm.link.ConnectResult.PeerState;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Publishes this rank's addresses through PMIx (the modex), and gets a peer's when it is first
 * needed.
 */
record ContactExchange(Pmix pmix) {
  private static final String CONTACT_KEY = "convene.comm.card";
  private static final String ADDRESSES_KEY = "convene.comm.addresses";
  private static final String CLOSED_KEY = "convene.comm.left";
  private static final Duration GET_TIMEOUT =
      Handshake.DEBUGGED ? Duration.ofDays(365) : Duration.ofMinutes(2);

  /** A rank's host, its loopback port, and the secret of its handshakes. */
  @SuppressWarnings("ArrayRecordComponent")
  record Contact(String host, int port, byte[] secret) {}

  void publish(Contact contact) {
    put(
        CONTACT_KEY,
        new ByteWriter()
            .terminatedText(contact.host())
            .i32(contact.port())
            .bytes(contact.secret()));
  }

  /** Publishes the addresses at which other hosts reach this rank. */
  void publish(List<InetAddress> addresses, int port) {
    ByteWriter out = new ByteWriter().i32(port);
    addresses.forEach(address -> out.u8(address.getAddress().length).bytes(address.getAddress()));
    put(ADDRESSES_KEY, out);
  }

  void publishClosed() {
    put(CLOSED_KEY, new ByteWriter().u8(1));
  }

  /**
   * Slurm sends only a rank's first commit to other hosts, so that commit must hold all that they
   * need.
   */
  void commit() {
    pmix.commit();
  }

  Contact contact(Proc rank) {
    ByteReader in = get(rank, CONTACT_KEY);
    return new Contact(in.terminatedText(), in.i32(), in.bytes(Handshake.SECRET));
  }

  List<InetSocketAddress> addresses(Proc rank) throws IOException {
    ByteReader in = get(rank, ADDRESSES_KEY);
    int port = in.i32();
    List<InetSocketAddress> addresses = new ArrayList<>();
    while (in.remaining() > 0) {
      addresses.add(new InetSocketAddress(InetAddress.getByAddress(in.bytes(in.u8())), port));
    }
    return addresses;
  }

  /**
   * Whether an unreachable rank has closed its world or has died. Only Convene is sure to keep a
   * rank's last values, and only while its job runs.
   */
  PeerState stateOf(Proc rank) {
    if (!rank.job().equals(System.getenv("CONVENE_JOB"))) {
      return PeerState.UNKNOWN;
    }
    try {
      pmix.get(rank, CLOSED_KEY, Duration.ofSeconds(2));
      return PeerState.CLOSED;
    } catch (PmixException e) {
      return e.status().equals(Status.TIMEOUT) ? PeerState.UNKNOWN : PeerState.DIED;
    }
  }

  private void put(String key, ByteWriter value) {
    pmix.put(Scope.GLOBAL, key, Value.of(value.toArray()));
  }

  private ByteReader get(Proc rank, String key) {
    return new ByteReader(pmix.get(rank, key, GET_TIMEOUT).asBytes());
  }
}
