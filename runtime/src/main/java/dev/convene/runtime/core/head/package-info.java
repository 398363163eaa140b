/**
 * The Head owns a pool's jobs: it places them, decides when and why each ends, and passes their
 * output on. It does no I/O, and knows processes only from the Nodes' messages.
 */
package dev.convene.runtime.core.head;
