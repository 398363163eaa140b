package dev.convene.runtime;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.link.Greeting;
import dev.convene.runtime.link.Interfaces;
import dev.convene.runtime.node.Station;
import dev.convene.runtime.plugin.Plugins;
import dev.convene.runtime.starter.Origin;
import java.util.Optional;

/** Works out a Node's place in its pool from the greeting, and from this host. */
final class Stations {
  private Stations() {}

  static Station of(Origin origin) throws JobException {
    Greeting greeting = origin.greeting();
    Optional<String> iface = greeting.access().iface();
    return new Station(
        greeting.tree(),
        greeting.node(),
        origin.environment(),
        iface.isPresent() ? Optional.of(Interfaces.find(iface.get()).iface()) : Optional.empty(),
        Plugins.load(greeting.access().plugins()));
  }
}
