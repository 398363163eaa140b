/**
 * All that the core needs from the world: time, processes, sockets and files, as small interfaces.
 * Linux implements them for real, and the tests' simulator from a seed. Every callback comes on the
 * core's one thread.
 */
package dev.convene.runtime.core.platform;
