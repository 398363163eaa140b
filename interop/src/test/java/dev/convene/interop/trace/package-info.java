/** Tests of {@code --trace} and {@code convene trace}, on real MPIs and in a real browser. */
package dev.convene.interop.trace;
