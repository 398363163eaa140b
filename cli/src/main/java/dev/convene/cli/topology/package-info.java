/**
 * {@code convene topology}: a host's CPUs, devices and memory, and where a job's ranks would sit.
 */
@NullMarked
package dev.convene.cli.topology;

import org.jspecify.annotations.NullMarked;
