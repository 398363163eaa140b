/**
 * Runs many jobs through one pool: their order, their retries, and the log from which a killed
 * batch can resume. Here only {@link dev.convene.runtime.client.batch.BatchLog} uses Jackson, which
 * is an optional dependency of the runtime.
 */
package dev.convene.runtime.client.batch;
