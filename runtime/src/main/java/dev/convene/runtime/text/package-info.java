/**
 * The small grammars that options, host lists and Linux's own files have in common: lists of
 * numbers, words that may be cut short, and lines.
 */
package dev.convene.runtime.text;
