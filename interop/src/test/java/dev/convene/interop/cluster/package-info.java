/**
 * Jobs across real hosts: over ssh and in Slurm's allocations, with the faults that hosts and
 * networks have. The hosts are namespaces of this machine.
 */
package dev.convene.interop.cluster;
