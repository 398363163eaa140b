/**
 * The syntax of the command line: the tables of subcommands and options, the one parser, the help
 * and the manual page. It accepts Open MPI's dialect and Hydra's at once. The package {@code
 * launch} gives the options their meaning.
 */
package dev.convene.cli.options;
