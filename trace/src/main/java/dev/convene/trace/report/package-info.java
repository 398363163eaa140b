/**
 * Writes trace.json, summary.json and report.html, and the sentences that sum them up. Start at
 * {@code Analysis}.
 */
package dev.convene.trace.report;
