/** Turns call sites into source lines. Start at {@code SourceLines}. */
package dev.convene.trace.source;
