/**
 * How the Nodes of other hosts come up and talk. {@code starter} runs Convene on a host, through
 * ssh or srun. {@code link} then carries the messages between that Node and its parent. Start at
 * {@link dev.convene.runtime.launch.starter.ChildNodes}.
 */
package dev.convene.runtime.launch;
