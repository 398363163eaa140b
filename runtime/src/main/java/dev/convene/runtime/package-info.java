/**
 * The way in. A {@link dev.convene.runtime.Hub} joins a Head to its Node and runs jobs; {@link
 * dev.convene.runtime.Foreground} ties one job to this process's streams, signals and terminal.
 */
package dev.convene.runtime;
