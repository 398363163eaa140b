package dev.convene.runtime.job;

/**
 * Some of what a rank wrote: whole lines, except as {@link Streams.Unfinished} allows. The array is
 * handed on without a copy, so nobody may change it.
 */
@SuppressWarnings("ArrayRecordComponent")
public record Output(int rank, StreamName stream, byte[] bytes) {}
