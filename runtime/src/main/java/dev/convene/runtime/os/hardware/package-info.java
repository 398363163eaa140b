/** Finds a host's GPUs, network cards and memory in sysfs and the drivers' own files. */
@NullMarked
package dev.convene.runtime.os.hardware;

import org.jspecify.annotations.NullMarked;
