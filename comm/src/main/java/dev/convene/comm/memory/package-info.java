/**
 * A reusable view of the program's memory, in an array or a segment, that copies without
 * allocating.
 */
package dev.convene.comm.memory;
