/**
 * Ordered, reliable frames between two ranks, over shared memory or TCP, and the set-up and
 * authentication of those links. This package does not interpret the frames.
 */
package dev.convene.comm.link;
