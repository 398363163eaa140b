package dev.convene.runtime.job;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.HostNames;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One entry of a list of hosts.
 *
 * @param user whom to log in as, if not this user
 * @param slots how many ranks it has room for, if not one for each core
 * @param maxSlots how many it takes at most, even when the job oversubscribes
 * @param binding how this host's ranks are bound, in place of the job's binding
 * @param port the port of its ssh server, if not the one that ssh would choose
 */
public record HostEntry(
    String name,
    Optional<String> user,
    OptionalInt slots,
    OptionalInt maxSlots,
    Optional<Binding> binding,
    OptionalInt port) {
  public HostEntry {
    // These become arguments of ssh, which must not take them for options.
    if (!HostNames.isName(name)
        || (user.isPresent() && !HostNames.isName(user.get().replace('@', '.')))) {
      throw new IllegalArgumentException(
          "not a host: " + RawText.quoted(user.map(login -> login + "@").orElse("") + name));
    }
  }

  /** An entry with no port. */
  public HostEntry(
      String name,
      Optional<String> user,
      OptionalInt slots,
      OptionalInt maxSlots,
      Optional<Binding> binding) {
    this(name, user, slots, maxSlots, binding, OptionalInt.empty());
  }

  public static HostEntry of(String name) {
    return new HostEntry(
        name, Optional.empty(), OptionalInt.empty(), OptionalInt.empty(), Optional.empty());
  }

  public HostEntry slots(int count) {
    return new HostEntry(name, user, OptionalInt.of(count), maxSlots, binding, port);
  }

  public HostEntry port(int number) {
    return new HostEntry(name, user, slots, maxSlots, binding, OptionalInt.of(number));
  }

  public HostEntry name(String other) {
    return other.equals(name) ? this : new HostEntry(other, user, slots, maxSlots, binding, port);
  }
}
