package dev.convene.runtime.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.message.Tree;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where a new Node waits for its parent. It speaks first, with its id and a nonce, and opens to the
 * first connection whose answer is sealed with the secret. Then it listens no more.
 */
public final class Door {
  static final int HELLO_SIZE = 24;
  static final int NONCE_SIZE = 16;

  private static final int MAX_STRANGERS = 64;

  /** A parent that has proved itself. */
  public record Visit(Greeting greeting, Link link) {}

  private final Invitation invitation;
  private final SecureRandom random = new SecureRandom();
  private final long id = random.nextLong();
  private final List<Interfaces.Address> addresses;
  private final ServerSocket listener;
  private final Set<Socket> strangers = new LinkedHashSet<>();
  private final CompletableFuture<Visit> visit = new CompletableFuture<>();

  public Door(Invitation invitation) throws JobException {
    this.invitation = invitation;
    addresses =
        invitation.iface().isPresent()
            ? List.of(Interfaces.find(invitation.iface().get()))
            : Interfaces.reachable();
    listener =
        listen(
            invitation.iface().isPresent() ? addresses.getFirst().address() : null,
            invitation.ports());
    Thread.ofPlatform().name("convene-door").daemon().start(this::admit);
  }

  public Contact contact(String host) {
    return new Contact(
        Contact.ownVersion(),
        host,
        id,
        listener.getLocalPort(),
        addresses.stream().map(each -> Interfaces.spell(each.address())).toList());
  }

  /** Waits for the parent. Empty if none comes in time, or {@link #giveUp} is called first. */
  public Optional<Visit> await() {
    try {
      return Optional.of(
          visit.orTimeout(invitation.startTimeout().toMillis(), TimeUnit.MILLISECONDS).join());
    } catch (CompletionException | CancellationException e) {
      return Optional.empty();
    } finally {
      Wire.close(listener);
      dropStrangers(0);
    }
  }

  public void giveUp() {
    visit.cancel(false);
  }

  private static ServerSocket listen(@Nullable InetAddress address, List<Integer> ports)
      throws JobException {
    String problem = "";
    for (int port : ports.isEmpty() ? List.of(0) : ports) {
      try {
        return new ServerSocket(port, MAX_STRANGERS, address);
      } catch (IOException e) {
        problem = String.valueOf(e.getMessage());
      }
    }
    throw new JobException(
        "cannot listen" + (ports.isEmpty() ? "" : " on any port of --ports") + ": " + problem);
  }

  private void admit() {
    try {
      while (true) {
        Socket socket = listener.accept();
        synchronized (strangers) {
          // The oldest goes, so that idle connections cannot keep the parent out.
          dropStrangers(MAX_STRANGERS - 1);
          strangers.add(socket);
        }
        Thread.ofPlatform().name("convene-caller").daemon().start(() -> examine(socket));
      }
    } catch (IOException e) {
      visit.completeExceptionally(e);
    }
  }

  private void examine(Socket socket) {
    try {
      byte[] nonce = new byte[NONCE_SIZE];
      random.nextBytes(nonce);
      ByteWriter nonces = new ByteWriter().integer(id, Long.BYTES).bytes(nonce);
      socket.getOutputStream().write(nonces.toArray());
      nonces.bytes(socket.getInputStream().readNBytes(NONCE_SIZE));
      Wire wire = new Wire(socket, invitation.secret(), nonces.toArray(), false);
      Greeting greeting =
          Codec.decode(Greeting.class, new ByteReader(wire.take(wire.next().length())));
      synchronized (strangers) {
        strangers.remove(socket);
      }
      boolean toHead = greeting.tree().parent(greeting.node()) == Tree.ROOT;
      Link link = new Link(wire, greeting.access().hostTimeout(), toHead);
      if (visit.complete(new Visit(greeting, link))) {
        return;
      }
    } catch (IOException | MalformedException expected) {
      // A stranger, or one of the parent's other routes. Neither is anybody's concern.
    }
    Wire.close(socket);
  }

  private void dropStrangers(int keep) {
    synchronized (strangers) {
      for (Iterator<Socket> each = strangers.iterator(); strangers.size() > keep; each.remove()) {
        Wire.close(each.next());
      }
    }
  }
}
