/** The event log of a pool. It uses Jackson, which is an optional dependency of the runtime. */
package dev.convene.runtime.client.log;
