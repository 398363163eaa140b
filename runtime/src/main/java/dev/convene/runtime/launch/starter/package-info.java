/**
 * Bringing up the Nodes of other hosts: a starter gets a command running there, over ssh or under
 * Slurm, and the rest is the same for all: hand over the secret, wait for an address, link.
 */
package dev.convene.runtime.launch.starter;
