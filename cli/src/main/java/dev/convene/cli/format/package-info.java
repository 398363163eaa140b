/**
 * What the command prints for people and for programs: a job's output as XML or JSON Lines, plans,
 * and tables. A program's text stays text in all of them.
 */
package dev.convene.cli.format;
