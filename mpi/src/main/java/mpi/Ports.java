package mpi;

import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import dev.convene.pmix.Names;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Value;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ports and service names, in the launcher's table of published names.
 *
 * <p>An open port is a published name. Each accept publishes an offer that lasts for one lookup,
 * with the name of a new channel. The connect that takes the offer publishes that name in turn.
 * Each leader learns the other as the owner of what it has looked up.
 */
final class Ports {
  private static final String PREFIX = "convene-port-1:";
  private static final String OFFER = "/accept";

  /** How often a waiting leader checks that the port is still open. */
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(2);

  private record Meeting(Proc remoteLeader, String channel) {}

  private Ports() {}

  static String open() {
    String port = PREFIX + UUID.randomUUID();
    names().publish(port, Value.of(""), Persistence.PROCESS);
    return port;
  }

  static void close(String port) {
    find(port, MPI.ERR_PORT, "is not an open port");
    names().unpublish(port);
  }

  static InterCommunicator accept(Communicator comm, @Nullable String port, int root) {
    return join(comm, root, () -> offer(checkOpen(port)));
  }

  static InterCommunicator connect(Communicator comm, @Nullable String port, int root) {
    return join(comm, root, () -> takeOffer(checkOpen(port)));
  }

  static void publish(String service, String port) {
    try {
      names().publish(service, Value.of(port));
    } catch (PmixException e) {
      throw new MpiError(MPI.ERR_SERVICE, String.valueOf(e.getMessage()));
    }
  }

  static void unpublish(String service) {
    find(service, MPI.ERR_SERVICE, "is not published");
    names().unpublish(service);
  }

  static String lookup(String service) {
    return find(service, MPI.ERR_NAME, "is not published").value().asString();
  }

  private static InterCommunicator join(Communicator comm, int root, Supplier<Meeting> meet) {
    Optional<Meeting> meeting = AtRoot.run(comm, root, meet);
    return comm.connect(
        root,
        meeting.map(Meeting::remoteLeader).orElse(null),
        meeting.map(Meeting::channel).orElse(null));
  }

  private static Meeting offer(String port) {
    String channel = port + "/" + UUID.randomUUID();
    names().publish(port + OFFER, Value.of(channel), Persistence.FIRST_READ);
    return new Meeting(await(channel, port).owner(), channel);
  }

  private static Meeting takeOffer(String port) {
    Published offer = await(port + OFFER, port);
    String channel = offer.value().asString();
    names().publish(channel, Value.of(""), Persistence.FIRST_READ);
    return new Meeting(offer.owner(), channel);
  }

  private static Published await(String name, String port) {
    while (true) {
      try {
        return names().lookup(name, CHECK_INTERVAL);
      } catch (PmixException e) {
        if (!e.status().equals(dev.convene.pmix.data.Status.TIMEOUT)) {
          throw e;
        }
        checkOpen(port);
      }
    }
  }

  private static String checkOpen(@Nullable String port) {
    if (port == null || !port.startsWith(PREFIX)) {
      throw new MpiError(MPI.ERR_PORT, "'" + port + "' is not a name that openPort gave");
    }
    find(port, MPI.ERR_PORT, "is not an open port");
    return port;
  }

  private static Published find(String name, int errorClass, String otherwise) {
    try {
      return names().lookup(name);
    } catch (PmixException e) {
      throw e.status().equals(dev.convene.pmix.data.Status.NOT_FOUND)
          ? new MpiError(errorClass, "'" + name + "' " + otherwise)
          : e;
    }
  }

  private static Names names() {
    return Communicator.pmix()
        .orElseThrow(
            () ->
                new MpiError(
                    MPI.ERR_UNSUPPORTED_OPERATION,
                    "ports and names need a launcher, and none started this process"))
        .names();
  }
}
