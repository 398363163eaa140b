package dev.convene.fuzz;

import java.io.IOException;
import java.util.List;

/** The code under fuzz test: a parser and whatever uses its result. */
public interface FuzzTarget {
  /** Valid inputs, from which mutation starts. */
  List<byte[]> seeds() throws IOException;

  /** Returns whether the input was accepted. Throws only for a bug in Convene. */
  boolean read(byte[] input) throws IOException;

  /** The packages under {@code dev.convene} whose coverage guides Jazzer, and which it slows. */
  default List<String> guides() {
    return List.of("**");
  }
}
