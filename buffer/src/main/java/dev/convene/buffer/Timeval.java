package dev.convene.buffer;

/**
 * C's {@code struct timeval}, a moment or a span of time: a value of {@link Types#TIMEVAL}.
 *
 * @param seconds whole seconds, since 1970 for a moment
 * @param microseconds the fraction; as in C, it is not checked to be below a million
 */
public record Timeval(long seconds, long microseconds) {}
