/**
 * The folder of a trace, from before its job starts until its results are written. This is all that
 * the command sees.
 */
package dev.convene.trace;
