/**
 * Typed buffers from outside: random ones to Debian's libopen-pal and back, the {@code convene
 * buffer} command, and the example.
 */
package dev.convene.interop.buffer;
