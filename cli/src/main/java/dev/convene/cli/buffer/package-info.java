/**
 * {@code convene buffer}: prints a typed buffer from a file or stdin as JSON Lines. It uses
 * Jackson, which is slow to load, so a launch must not load any class of this package.
 */
package dev.convene.cli.buffer;
