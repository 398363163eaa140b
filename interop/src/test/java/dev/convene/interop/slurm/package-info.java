/** Batch jobs on a real Slurm, beside the same jobs under srun. */
package dev.convene.interop.slurm;
