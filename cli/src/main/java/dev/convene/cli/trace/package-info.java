/**
 * The two ways to a trace report: {@code --trace}, which makes a job write logs and then analyses
 * them, and {@code convene trace}, which analyses existing logs.
 */
package dev.convene.cli.trace;
