/**
 * Tests of the built command from outside, against real MPIs, PMIx libraries and terminals. Each
 * class is about one topic, and each test has a sandbox of its own. Those tagged {@code long} run
 * only under {@code ./check --long}.
 */
package dev.convene.interop;
