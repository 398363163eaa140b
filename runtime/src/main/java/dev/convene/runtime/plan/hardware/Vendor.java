package dev.convene.runtime.plan.hardware;

/** Whose runtime drives a GPU. */
public enum Vendor {
  NVIDIA("CUDA_VISIBLE_DEVICES"),
  AMD("ROCR_VISIBLE_DEVICES"),
  INTEL("ZE_AFFINITY_MASK");

  private final String variable;

  Vendor(String variable) {
    this.variable = variable;
  }

  /** The variable that lists the GPUs that a process sees. */
  public String variable() {
    return variable;
  }
}
