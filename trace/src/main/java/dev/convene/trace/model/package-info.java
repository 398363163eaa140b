/**
 * What a set of logs is about, apart from its calls: the ranks in one numbering, the communicators
 * under their global identities, and what is missing.
 */
package dev.convene.trace.model;
