package dev.convene.runtime.console;

/**
 * How a job's output is shown.
 *
 * @param tagged whether each line starts with its rank
 * @param pty whether ranks get a terminal for stdout even where Convene has none
 * @param verbose whether Convene says what it does
 */
public record OutputStyle(boolean tagged, boolean pty, boolean verbose) {}
