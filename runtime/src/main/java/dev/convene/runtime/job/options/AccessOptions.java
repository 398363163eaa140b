package dev.convene.runtime.job.options;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import java.util.OptionalInt;

/**
 * What an {@link Access} says besides its exported components.
 *
 * @param stagesConvene whether a host that lacks this build of Convene gets a copy over its login
 * @param defaultSlots the slots of a host that is added to a pool with no number of its own
 */
public record AccessOptions(boolean stagesConvene, OptionalInt defaultSlots)
    implements Access.Options {
  /** The host with the default slots, unless it has its own. */
  public static HostEntry withDefaultSlots(Access access, HostEntry host) {
    OptionalInt slots =
        access
            .options()
            .map(options -> ((AccessOptions) options).defaultSlots)
            .orElse(OptionalInt.empty());
    return host.slots().isEmpty() && slots.isPresent() ? host.slots(slots.getAsInt()) : host;
  }

  public static boolean stagesConvene(Access access) {
    return access.options().isPresent() && ((AccessOptions) access.options().get()).stagesConvene;
  }
}
