/**
 * The subcommands that find one of this user's running jobs and act on it: ps, top, why, attach,
 * release and kill.
 */
package dev.convene.cli.jobs;
