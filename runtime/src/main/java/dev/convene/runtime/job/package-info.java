/**
 * The values that describe a job and its end: what to run, where its ranks go, what they print and
 * why they failed. All are immutable, and every other package speaks in them.
 */
package dev.convene.runtime.job;
