/**
 * Looks into other processes and this host, on threads of its own: samples from {@code /proc}, and
 * stacks from elfutils, gdb or a JVM itself.
 */
package dev.convene.runtime.os.probe;
