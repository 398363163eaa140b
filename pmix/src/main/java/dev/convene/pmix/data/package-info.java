/**
 * What PMIx talks about: processes, typed values, standard keys, scopes and statuses. All are
 * immutable, and none knows how it is sent.
 */
package dev.convene.pmix.data;
