/**
 * The entry points, and what wires the other packages together for them. {@link ForegroundJob} runs
 * a job, {@link AttachedJob} follows one, {@link PoolMain} is the process of a lasting pool, and
 * {@link NodeMain} is the process on another host. {@link LocalPool} is a pool in this process.
 */
package dev.convene.runtime.main;
