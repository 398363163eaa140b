package dev.convene.comm;

/**
 * A message's envelope.
 *
 * @param source the sender's rank
 * @param count the elements received; for a probe or a send, the sender's elements
 */
public record Status(int source, int tag, long count) {}
