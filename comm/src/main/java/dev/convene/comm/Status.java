package dev.convene.comm;

/**
 * A message's envelope.
 *
 * @param source the sender's rank
 * @param count the number of elements received; for a probe or a send, the number sent
 */
public record Status(int source, int tag, long count) {}
