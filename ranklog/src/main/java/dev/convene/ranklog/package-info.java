/**
 * The identity of communicators: global ids that members agree on without a message, each rank's
 * table of communicators, and the catalog that merges those tables.
 */
package dev.convene.ranklog;
