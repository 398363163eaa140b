/**
 * The server's side of PMIx, PMI-1 and PMI-2, which share one port on each Node. A protocol turns
 * bytes into calls on the Exchange and answers into bytes, and keeps no state of the job. The
 * server for tools builds on the same connection and the same PMIx dispatch.
 */
package dev.convene.runtime.core.pmi;
