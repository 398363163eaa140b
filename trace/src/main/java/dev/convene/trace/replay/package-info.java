/**
 * Replays all ranks' calls in time order, in bounded memory. It matches sends with receives,
 * corrects the clocks, and finds wait states and their root causes. Start at {@code Replay}.
 */
package dev.convene.trace.replay;
