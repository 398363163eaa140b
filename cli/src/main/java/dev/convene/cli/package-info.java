/**
 * The {@code convene} command: words in, text out. It turns a command line into a job, hands that
 * to the runtime, and has no logic of its own.
 */
package dev.convene.cli;
