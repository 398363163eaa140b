/**
 * Writes a job's output, and Convene's own words, to this process's stdout and stderr. It keeps the
 * lines of different ranks apart, and blocks only on threads of its own.
 */
package dev.convene.runtime.client.console;
