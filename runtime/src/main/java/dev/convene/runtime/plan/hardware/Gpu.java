package dev.convene.runtime.plan.hardware;

/**
 * A GPU, or a MIG instance of one: what one word of its vendor's variable names.
 *
 * @param index the number that its runtime gives it when no variable limits the process. NVIDIA's
 *     are counted in the order of PCI addresses
 * @param id the word that names it in its vendor's variable. No other GPU of the host has it
 * @param uuid its UUID as the runtime writes it; empty if it is not known
 */
public record Gpu(Vendor vendor, int index, String id, String uuid, Location location) {}
