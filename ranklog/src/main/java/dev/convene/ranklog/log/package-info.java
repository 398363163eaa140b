/**
 * A rank's log, in the format that docs/tracing.md gives. The C interposer and JVM ranks write it,
 * and the tracer reads it.
 */
package dev.convene.ranklog.log;
