/** Runs another program, such as a scheduler's command or a debugger, and reads what it prints. */
package dev.convene.runtime.os.command;
