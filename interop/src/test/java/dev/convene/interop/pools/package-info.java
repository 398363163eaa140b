/**
 * Lasting pools and batches: what a job inherits from its caller, how jobs share slots, and what is
 * reported and left behind when any of the processes is killed.
 */
package dev.convene.interop.pools;
