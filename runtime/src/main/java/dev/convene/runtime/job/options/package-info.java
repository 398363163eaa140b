/** The value behind the opaque options of a {@code JobSpec}. It is not exported. */
package dev.convene.runtime.job.options;
