package dev.convene.runtime.job.options;

import dev.convene.runtime.job.Access;

/**
 * What an {@link Access} says besides its exported components.
 *
 * @param stagesConvene whether a host that lacks this build of Convene gets a copy over its login
 */
public record AccessOptions(boolean stagesConvene) implements Access.Options {
  public static boolean stagesConvene(Access access) {
    return access.options().isPresent() && ((AccessOptions) access.options().get()).stagesConvene;
  }
}
