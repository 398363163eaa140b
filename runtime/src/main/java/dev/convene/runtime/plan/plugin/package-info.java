/**
 * The launch plugins that ship, the loading of others from jars, and the calls to them all, in
 * which whatever a plugin throws becomes a failure with its name.
 */
package dev.convene.runtime.plan.plugin;
