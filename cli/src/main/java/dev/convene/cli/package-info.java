/**
 * The {@code convene} command. It parses a command line, hands the work to the runtime, and prints
 * the result. {@link dev.convene.cli.Main} picks the subcommand.
 */
package dev.convene.cli;
