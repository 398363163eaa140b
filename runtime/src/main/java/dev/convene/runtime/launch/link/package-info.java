/**
 * Links between Nodes: finding the route, proving the pool's secret, sealing the bytes, spelling
 * the messages and noticing silence. Each link has two threads, so that a busy core is never
 * silent.
 */
package dev.convene.runtime.launch.link;
