/** A host's GPUs, network cards and memory, and the variables that limit a process to some GPUs. */
@NullMarked
package dev.convene.runtime.plan.hardware;

import org.jspecify.annotations.NullMarked;
