/**
 * Communicators for JVM ranks. A program starts from {@link dev.convene.comm.Communicator#world}.
 *
 * <p>The classes that are not exported form these layers, from the top:
 *
 * <ul>
 *   <li>{@code Session} joins and leaves the job, and holds the process's {@code Endpoint}.
 *   <li>A {@code CollectivePlanner} checks a collective's arguments. {@code DataMovement} and
 *       {@code Reductions} are the algorithms, which give their steps to a {@code Schedule}.
 *   <li>{@code Matcher} matches messages with receives. {@code Outbox} and {@code Peer} run the
 *       eager and rendezvous protocols, and flow control.
 *   <li>{@code ProgressEngine} polls the links while a thread waits.
 *   <li>The package {@code link} carries frames through shared memory or TCP.
 * </ul>
 */
package dev.convene.comm;
