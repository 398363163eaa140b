/**
 * The control protocol, by which other processes of the same user submit, inspect and end the jobs
 * of a pool. {@link ControlServer} is the pool's end and describes the protocol. {@link RemotePool}
 * is the client's end. A caller sees the same {@link PoolBackend} whether the pool is in its own
 * process or in another.
 */
package dev.convene.runtime.client.control;
