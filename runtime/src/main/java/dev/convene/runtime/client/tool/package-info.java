/**
 * Serves PMIx tools, such as debuggers, on threads of its own. It is loaded only for a pool that
 * allows tools, or that a tool has started. A debugger's daemons are ranks, so their Nodes serve
 * them.
 */
package dev.convene.runtime.client.tool;
