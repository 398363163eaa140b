/**
 * Feeds every parser damaged input. Each {@link dev.convene.fuzz.Target} may answer with its own
 * error, and with nothing else: no other exception, no endless loop and no lack of memory.
 */
package dev.convene.fuzz;
