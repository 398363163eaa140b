/**
 * The three results: trace.json, summary.json and report.html, and the plain words that sum them
 * up.
 */
package dev.convene.trace.report;
