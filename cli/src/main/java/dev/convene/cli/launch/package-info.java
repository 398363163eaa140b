/**
 * The meaning of the launch options. Each class turns the options of one topic into the runtime's
 * values, with errors that name the option. {@link dev.convene.cli.launch.ParsedJob} puts them
 * together.
 */
package dev.convene.cli.launch;
