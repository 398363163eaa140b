/**
 * The words of tracing: {@code --trace}, which makes a job leave logs and then reports on them, and
 * {@code convene trace}, which reports on logs again.
 */
package dev.convene.cli.trace;
