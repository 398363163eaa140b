/**
 * The exported values that describe a job and its result: what to run, where its ranks go, what
 * they print and why they failed. All are immutable, and every other package uses them.
 */
package dev.convene.runtime.job;
