/**
 * What ranks share and wait for: keys, fences and gets. It knows no wire protocol; the faces turn
 * PMIx, PMI-1 and PMI-2 into calls on a {@link dev.convene.runtime.exchange.Session}.
 */
package dev.convene.runtime.core.exchange;
