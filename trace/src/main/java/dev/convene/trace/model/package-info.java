/**
 * Opens a job's logs: numbers the ranks of all jobs, merges their communicators, and notes what is
 * missing. It reads no calls; {@code replay} does.
 */
package dev.convene.trace.model;
