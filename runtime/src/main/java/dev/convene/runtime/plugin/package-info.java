/** The launch plugins that ship, the loading of others, and the calls to them all. */
package dev.convene.runtime.plugin;
