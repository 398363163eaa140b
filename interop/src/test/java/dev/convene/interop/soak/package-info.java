/**
 * Random jobs on three hosts, for a chosen time, with their ranks, callers and Nodes killed at
 * random moments.
 */
package dev.convene.interop.soak;
