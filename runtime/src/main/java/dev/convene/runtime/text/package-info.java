/**
 * Small parsers and formatters that many packages share: number ranges, durations, patterns,
 * abbreviations, host names, job ids and shell commands.
 */
package dev.convene.runtime.text;
