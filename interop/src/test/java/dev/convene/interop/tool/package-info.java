/** PMIx tools, such as debuggers, on the real libpmix. */
package dev.convene.interop.tool;
