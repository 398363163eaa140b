package dev.convene.fuzz;

import java.io.IOException;
import java.util.List;

/** A parser, with what lies behind it. */
public interface Target {
  /** Whole inputs, from which the damage starts. */
  List<byte[]> seeds() throws IOException;

  /** Returns whether the input was taken. Throws only for a fault of Convene's. */
  boolean read(byte[] input) throws IOException;
}
