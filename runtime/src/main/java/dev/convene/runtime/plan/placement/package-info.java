/**
 * Placement, in two pure steps: the Head deals ranks to hosts from what their Nodes report, and
 * each Node deals its own CPUs. A dry run takes the same two steps.
 */
package dev.convene.runtime.plan.placement;
