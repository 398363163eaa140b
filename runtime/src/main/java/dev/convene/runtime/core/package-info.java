/**
 * The state machines that run jobs. They share one thread and do no I/O: they reach the machine
 * only through the interfaces of {@code platform}, so the tests can run them in a simulator.
 *
 * <ul>
 *   <li>{@code head} owns a pool's jobs and slots.
 *   <li>{@code node} owns the processes of one host.
 *   <li>{@code exchange} holds the keys, fences and events of a Node's ranks.
 *   <li>{@code pmi} speaks PMIx, PMI-1 and PMI-2 to ranks, and calls the Exchange.
 *   <li>{@code message} is all that the Head and the Nodes say to each other.
 *   <li>{@code inspect} has the requests and results of {@code ps}, {@code top} and {@code why}.
 * </ul>
 */
package dev.convene.runtime.core;
