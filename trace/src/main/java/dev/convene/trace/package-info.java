/**
 * A trace's folder, from before its job starts until its results are written. The command uses only
 * this package. Logs go through {@code model}, {@code replay} and {@code report}, in that order.
 */
package dev.convene.trace;
