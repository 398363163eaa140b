/**
 * Inspection of a running job, for {@code ps}, {@code top}, {@code why} and {@code --stats}: the
 * requests, their results, and the results as text. Nothing is gathered unless a client asks.
 */
package dev.convene.runtime.core.inspect;
