/**
 * The entry points: a foreground job, a lasting pool and a remote Node. {@link LocalPool} joins a
 * Head, the root Node and the operating system into a pool.
 */
package dev.convene.runtime.main;
