/**
 * Dynamic processes: spawn, published names, PMIx groups, events and key spaces, with real MPIs,
 * each release of libpmix and the Java client, on one host and on two.
 */
package dev.convene.interop.dynamic;
