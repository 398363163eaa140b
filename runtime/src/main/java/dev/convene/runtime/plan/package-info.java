/**
 * Decides what a launch will do, before anything is started. All of it is pure: it does no I/O and
 * does not depend on {@code core}, so that a dry run can use the same code as a launch.
 *
 * <ul>
 *   <li>{@code hosts} reads host lists, and numbers the hosts as Nodes of a tree.
 *   <li>{@code placement} maps ranks to hosts, and has the algorithm that binds them to CPUs.
 *   <li>{@code plugin} calls the launch plugins.
 *   <li>{@link dev.convene.runtime.plan.HostPlan} gives each rank of a host its CPUs and variables.
 * </ul>
 */
package dev.convene.runtime.plan;
