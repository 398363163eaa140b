package dev.convene.runtime.job;

import java.util.Locale;
import java.util.Optional;

/** The parts of a host, from the smallest to the whole. */
public enum Level {
  HWTHREAD,
  CORE,
  L3CACHE,
  NUMA,
  PACKAGE,
  NODE;

  /** The level that either dialect calls so. */
  static Optional<Level> named(String word) {
    return Optional.ofNullable(
        switch (word) {
          case "hwthread", "hwthreads", "thread", "threads", "pu" -> HWTHREAD;
          case "core", "cores" -> CORE;
          case "l3cache" -> L3CACHE;
          case "numa" -> NUMA;
          case "package", "socket", "sockets" -> PACKAGE;
          case "node", "board", "machine" -> NODE;
          default -> null;
        });
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
