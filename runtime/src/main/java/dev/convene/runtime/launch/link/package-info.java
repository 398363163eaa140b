/**
 * The encrypted TCP connection between a Node and its parent. {@link LinkListener} and {@link
 * LinkConnector} make it, {@link Link} carries messages and heartbeats over it, and {@link
 * RecordCodec} encodes the messages.
 */
package dev.convene.runtime.launch.link;
