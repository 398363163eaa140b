/**
 * Serves PMIx tools, such as debuggers, beside the Head and on its thread. It is loaded only for a
 * pool that allows tools, or that a tool has started. A debugger's daemons are ranks, so their
 * Nodes serve them.
 */
package dev.convene.runtime.core.tool;
