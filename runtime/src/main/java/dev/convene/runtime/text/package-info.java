/**
 * The small grammars that options, host lists and Linux's own files have in common: lists of
 * numbers, and words that may be cut short.
 */
package dev.convene.runtime.text;
