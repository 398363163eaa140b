/**
 * Ordered, reliable frames between two ranks, over shared memory or TCP, and how two ranks find
 * each other and prove who they are. Nothing here knows what a frame means.
 */
package dev.convene.comm.link;
