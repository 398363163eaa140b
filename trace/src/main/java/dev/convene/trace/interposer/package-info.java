/**
 * The generator of the C interposer's wrappers. The build runs it on {@code src/main/c/calls.txt},
 * and compiles what it writes with the C sources beside that table.
 */
package dev.convene.trace.interposer;
