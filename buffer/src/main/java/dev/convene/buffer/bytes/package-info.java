/**
 * The byte-level readers and writers that every codec uses. Readers check each length before they
 * use it, writers grow in one array or in chunks, and {@code RawText} carries any bytes in a
 * string.
 */
package dev.convene.buffer.bytes;
