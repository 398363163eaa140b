/**
 * {@code convene batch}: a file of jobs, run through one pool, with a log from which a batch that
 * was killed can go on.
 */
package dev.convene.cli.batch;
