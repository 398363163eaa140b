/**
 * Seeing inside a running job: what may be asked of its Nodes, what they find, and those findings
 * in words. Nothing here is gathered unless somebody asks.
 */
package dev.convene.runtime.core.inspect;
