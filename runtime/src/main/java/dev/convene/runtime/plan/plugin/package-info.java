/**
 * The standard launch plugins, and the calls to all plugins. Whatever a plugin throws becomes a job
 * failure that names the plugin.
 */
package dev.convene.runtime.plan.plugin;
