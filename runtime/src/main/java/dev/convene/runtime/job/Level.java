package dev.convene.runtime.job;

import dev.convene.runtime.text.Abbreviation;
import java.util.Locale;
import java.util.Optional;

/** The parts of a host, from the smallest to the whole. */
public enum Level {
  HWTHREAD,
  CORE,
  L2CACHE,
  L3CACHE,
  NUMA,
  PACKAGE,
  NODE;

  /** The level of this name in either dialect. An L1 cache counts as a core. */
  static Optional<Level> named(String word) {
    return Optional.ofNullable(
        switch (Abbreviation.expand(
            word,
            "hwthread",
            "core",
            "l1cache",
            "l2cache",
            "l3cache",
            "numa",
            "package",
            "socket")) {
          case "hwthread", "hwthreads", "thread", "threads", "pu" -> HWTHREAD;
          case "core", "cores", "l1cache", "l1dcache", "l1icache" -> CORE;
          case "l2cache", "l2ucache" -> L2CACHE;
          case "l3cache", "l3ucache" -> L3CACHE;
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
