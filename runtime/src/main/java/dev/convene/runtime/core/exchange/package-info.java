/**
 * What ranks share and wait for: keys, fences, gets and events. It knows no wire protocol: {@code
 * core.pmi} turns PMIx, PMI-1 and PMI-2 into calls on a {@link
 * dev.convene.runtime.core.exchange.Session}. Start with {@link
 * dev.convene.runtime.core.exchange.Exchange}.
 */
package dev.convene.runtime.core.exchange;
