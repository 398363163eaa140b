/**
 * The formats that the command prints: a job's output as XML or JSON Lines, a dry run's plan, a
 * pool's status, and tables.
 */
package dev.convene.cli.format;
