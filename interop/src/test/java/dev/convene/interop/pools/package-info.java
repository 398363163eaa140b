/**
 * Lasting pools and batches, as their users meet them: what a job takes from its caller, how jobs
 * share slots, and what is said and left when any of the processes is killed.
 */
package dev.convene.interop.pools;
