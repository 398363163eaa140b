/**
 * Starts the Nodes of other hosts. A {@link Starter} knows only the command line for ssh or srun.
 * The other steps are the same for every starter, and {@link ChildNodes} lists them.
 */
package dev.convene.runtime.launch.starter;
