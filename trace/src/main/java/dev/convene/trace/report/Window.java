package dev.convene.trace.report;

/** The part of a trace that the timelines show, in nanoseconds since it began. */
public record Window(long from, long to) {
  boolean shows(long start, long end) {
    return end >= from && start <= to;
  }
}
