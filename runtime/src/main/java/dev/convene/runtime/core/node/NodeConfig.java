package dev.convene.runtime.core.node;

import dev.convene.runtime.plan.Login;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.Optional;

/**
 * A Node's settings, which are the same for all its jobs.
 *
 * @param tree the Node's own copy, which it keeps up to date
 * @param number the Node's number in the tree
 * @param login what this Node was started with
 * @param iface the network interface that the user chose, by its name on this host
 * @param address where the Node's process listens for another parent, if it does
 */
public record NodeConfig(
    Tree tree,
    int number,
    Login login,
    Optional<String> iface,
    Plugins plugins,
    Optional<String> address) {}
