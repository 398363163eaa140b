/**
 * A Node owns the processes of one host. It starts ranks, serves them through the Exchange, sends
 * their output toward the Head, and makes sure that no process of a job is left. Start with {@link
 * dev.convene.runtime.core.node.Node}.
 */
package dev.convene.runtime.core.node;
