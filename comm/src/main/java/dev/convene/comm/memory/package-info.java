/**
 * One view of the program's memory, be it an array or a segment, that can be aimed anew and copied
 * through without allocating.
 */
package dev.convene.comm.memory;
