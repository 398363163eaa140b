package dev.convene.runtime.launch.link;

import dev.convene.runtime.text.HostNames;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a host tells the Head at a rendezvous. The host sends it again and again, each time on a new
 * connection, until its parent has linked to it. So a waiting host costs the Head no connection.
 */
public record CheckIn(NodeAddress address, Purpose purpose) {
  public CheckIn {
    if (!HostNames.isName(address.host())) {
      throw new IllegalArgumentException("a host has no valid name");
    }
  }

  /** What the host has come for. */
  public sealed interface Purpose {}

  /** To be one of a job's hosts. */
  public record ForJob(int hostCount, OptionalInt index) implements Purpose {}

  /** To join a lasting pool, which must have this name if one is given. */
  public record ForPool(Optional<String> name, OptionalInt slots) implements Purpose {}

  /** What the Head says to it. */
  public sealed interface Answer {}

  /** A parent will come. Until then, the host checks in again after each pause. */
  public record Wait(Duration pause) implements Answer {}

  /**
   * Another host has its place. That one may have died, so the host tries again for as long as the
   * Head needs to notice that.
   */
  public record Taken(String reason, Duration patience) implements Answer {}

  /** No parent will come, and the host's command ends with this status. */
  public record Refused(int status, String reason) implements Answer {}

  public String name() {
    return address.host();
  }
}
