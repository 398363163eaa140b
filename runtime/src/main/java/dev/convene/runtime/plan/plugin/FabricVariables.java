package dev.convene.runtime.plan.plugin;

import dev.convene.runtime.spi.LaunchPlugin;
import java.util.List;

/** Forwards the settings of Omni-Path, libfabric, UCX and NCCL, on which all ranks must agree. */
final class FabricVariables implements LaunchPlugin {
  @Override
  public String name() {
    return "fabric-variables";
  }

  @Override
  public List<String> includes() {
    return List.of("HFI_*", "PSM2_*", "PSM3_*", "FI_*", "UCX_*", "NCCL_*");
  }

  /** These identify one host or one earlier job, so they must not be forwarded. */
  @Override
  public List<String> excludes() {
    return List.of("NCCL_HOSTID", "NCCL_COMM_ID", "FI_PSM2_UUID", "FI_PSM3_UUID", "FI_OPX_UUID");
  }
}
