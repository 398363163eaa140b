/**
 * The three protocols that ranks speak: PMIx, PMI-1 and PMI-2. A face turns bytes into calls on the
 * Exchange and answers into bytes, and keeps no state of the job. All three share one port.
 */
package dev.convene.runtime.core.pmi;
