/**
 * What a command line's options mean: each class here turns those of one topic into the runtime's
 * values, with errors that name the option.
 */
package dev.convene.cli.launch;
