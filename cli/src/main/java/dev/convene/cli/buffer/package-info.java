/**
 * {@code convene buffer}: a typed buffer from a file or stdin, as JSON Lines. It uses picocli and
 * Jackson, which are slow to load, so nothing on the way to a launch may load a class of this
 * package.
 */
package dev.convene.cli.buffer;
