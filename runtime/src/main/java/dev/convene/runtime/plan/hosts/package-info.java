/**
 * Host lists as users and schedulers write them: hostfiles, rankfiles, {@code -H} and allocations.
 * It also numbers the hosts as a tree of Nodes. It parses text that it is given, and opens no file.
 */
package dev.convene.runtime.plan.hosts;
