/**
 * The identity of communicators: ids that members agree on without a message, a rank's table of
 * them, and the merge that gives all ranks one numbering.
 */
package dev.convene.ranklog;
