/**
 * A pool as other processes of its user reach it: the socket in its private folder, what is said
 * over that, and the two ends. Jobs go through the same interface whether their pool is in this
 * process or not.
 */
package dev.convene.runtime.client.control;
