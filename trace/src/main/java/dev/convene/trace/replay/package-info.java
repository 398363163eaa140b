/**
 * Plays all ranks' calls in the order of time, in bounded memory. It matches sends with receives,
 * mends the clocks, and works out who waited for whom.
 */
package dev.convene.trace.replay;
