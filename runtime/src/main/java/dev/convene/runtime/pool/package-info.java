/** Runs parallel jobs from a Java program. Start at {@link dev.convene.runtime.pool.Pool}. */
package dev.convene.runtime.pool;
