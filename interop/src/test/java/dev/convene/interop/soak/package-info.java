/**
 * Random jobs on three hosts, for as long as one cares to wait, with their ranks, callers and Nodes
 * killed at random moments.
 */
package dev.convene.interop.soak;
