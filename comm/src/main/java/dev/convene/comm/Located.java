package dev.convene.comm;

/** The result of {@link Communicator#maxLocation} or {@link Communicator#minLocation}. */
public record Located(double value, long index) {}
