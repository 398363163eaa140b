/**
 * What {@code benchmarks/spawn} measures from Java: a launcher's heap and descriptors over many
 * spawns, and the time of a cached get. Each class is a program that runs from its source file.
 */
package dev.convene.benchmarks.spawn;
