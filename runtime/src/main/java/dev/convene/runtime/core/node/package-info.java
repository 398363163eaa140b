/**
 * A Node owns the processes of one host: it starts ranks, serves them through the Exchange, relays
 * their output and sees that nothing of them is left. It does no I/O but through its platform.
 */
package dev.convene.runtime.core.node;
