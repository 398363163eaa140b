/**
 * The options of a job, in Open MPI's dialect and Hydra's at once: the one table, the parser, and
 * the parameters and variables that stand for options. What they mean is for the {@code launch}
 * package.
 */
package dev.convene.cli.options;
