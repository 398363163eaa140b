/**
 * Communicators: start from {@link dev.convene.comm.Communicator#world}. Behind them are the
 * collective algorithms, and the engine that matches messages and moves them over links.
 */
package dev.convene.comm;
