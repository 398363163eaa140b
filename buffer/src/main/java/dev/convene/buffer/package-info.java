/**
 * Typed buffers in the DSS format of Open MPI up to version 4, byte for byte. Start at {@link
 * dev.convene.buffer.Buffer}; {@link dev.convene.buffer.Types} has the built-in types, and a {@link
 * dev.convene.buffer.Codec} makes one of your own.
 */
package dev.convene.buffer;
