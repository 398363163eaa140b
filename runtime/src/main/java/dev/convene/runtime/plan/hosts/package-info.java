/**
 * Lists of hosts as users and schedulers write them: hostfiles, rankfiles, {@code -H} and
 * allocations. All of it works on text that it is handed, and touches no file.
 */
package dev.convene.runtime.plan.hosts;
