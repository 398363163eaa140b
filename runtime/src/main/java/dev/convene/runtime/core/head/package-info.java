/**
 * The Head owns a pool's jobs. It places them, decides when and why each ends, and passes their
 * output on. It knows of processes only from the Nodes' messages. Start with {@link
 * dev.convene.runtime.core.head.Head}.
 */
package dev.convene.runtime.core.head;
