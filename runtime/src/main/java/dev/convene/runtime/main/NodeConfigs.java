package dev.convene.runtime.main;

import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.Interfaces;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.starter.StarterContext;
import java.util.Optional;

/** Works out a Node's place in its pool from the greeting, and from this host. */
final class NodeConfigs {
  private NodeConfigs() {}

  static NodeConfig of(StarterContext context) throws JobException {
    NodeSetup setup = context.setup();
    Optional<String> iface = setup.access().iface();
    return new NodeConfig(
        setup.tree(),
        setup.node(),
        context.environment(),
        iface.isPresent() ? Optional.of(Interfaces.find(iface.get()).iface()) : Optional.empty(),
        PluginLoader.load(setup.access().plugins()));
  }
}
