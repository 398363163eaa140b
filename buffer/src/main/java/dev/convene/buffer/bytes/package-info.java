/**
 * Bytes in and out: readers that check every length before they trust it, writers that grow in one
 * array or in chunks, and text that carries any bytes unchanged. Every codec stands on these.
 */
package dev.convene.buffer.bytes;
