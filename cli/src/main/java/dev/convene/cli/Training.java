package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;

/**
 * Runs the command under {@code java}, for {@code scripts/assemble} to train the AOT cache. The JVM
 * writes what it has recorded at its own exit, which the entry point skips.
 */
public final class Training {
  private Training() {}

  public static void main(String[] arguments) {
    byte[][] words = new byte[arguments.length][];
    for (int i = 0; i < arguments.length; i++) {
      words[i] = RawText.encode(arguments[i]);
    }
    byte[][] variables = new byte[System.getenv().size()][];
    int count = 0;
    for (String name : System.getenv().keySet()) {
      variables[count++] = RawText.encode(name + "=" + System.getenv(name));
    }
    Runtime.getRuntime().halt(Main.run(words, variables, new int[0]));
  }
}
