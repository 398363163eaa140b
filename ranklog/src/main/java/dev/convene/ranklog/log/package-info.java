/**
 * A rank's trace log. The C interposer and JVM ranks write it, and the trace module reads it. Start
 * at {@code LogFormat}.
 */
package dev.convene.ranklog.log;
