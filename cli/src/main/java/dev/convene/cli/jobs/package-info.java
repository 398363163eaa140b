/**
 * The commands that look into a running job of this user, whether it runs by itself or in a pool:
 * ps, top, why, attach, release and kill.
 */
package dev.convene.cli.jobs;
