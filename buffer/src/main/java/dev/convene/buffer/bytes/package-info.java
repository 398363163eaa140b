/**
 * Bytes in and out: a reader that checks every length before it trusts it, a writer that grows, and
 * text that carries any bytes unchanged. Every codec stands on these.
 */
package dev.convene.buffer.bytes;
