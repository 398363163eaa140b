/**
 * Staging: the root reads a job's files and sends them down the tree, and each host that has ranks
 * writes them to a private folder. Start with {@link dev.convene.runtime.core.stage.StageTransfer}.
 */
package dev.convene.runtime.core.stage;
