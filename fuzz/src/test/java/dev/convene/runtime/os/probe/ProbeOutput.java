package dev.convene.runtime.os.probe;

import dev.convene.fuzz.TextTarget;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import java.util.List;
import java.util.OptionalInt;

/** What py-spy, nvidia-smi and xpu-smi print. Each of their parsers gets each input. */
public final class ProbeOutput implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        Process 7: python a.py
        Python v3.11.2 (/usr/bin/python3.11)

        Thread 7 (idle): "MainThread"
            wait (/usr/lib/python3.11/threading.py:327)
            <module> (/a b/a.py:3)
        """,
        "0, GPU-ab, 00000000:3B:00.0, 97, 1024.5, 81559\n1, GPU-cd, 00000000:AF:00.0, [N/A], 1, 2",
        "Timestamp, DeviceId, GPU Utilization (%), GPU Memory Used (MiB)\n06:14:46.000, 0, 12.5, 14.61");
  }

  @Override
  public boolean read(String text) {
    List<StackFrame> python = PythonStacks.parse(text.lines().toList(), 7);
    if (!python.isEmpty()) {
      var _ = StackFrame.fold(PythonStacks.merge(python, python), "");
    }
    boolean nvidia = !GpuLoads.parseNvidia(gpus(), text).isEmpty();
    boolean intel = GpuLoads.parseIntel(text).isPresent();
    return !python.isEmpty() || nvidia || intel;
  }

  /** They are known by UUID, by address and by number. */
  private static List<Gpu> gpus() {
    Location placed = new Location("0000:af:00.0", OptionalInt.empty(), CpuSet.NONE);
    return List.of(
        Gpu.numbered(Vendor.NVIDIA, 0, "GPU-ab", Location.UNKNOWN, ""),
        Gpu.numbered(Vendor.NVIDIA, 1, "", placed, ""),
        Gpu.numbered(Vendor.NVIDIA, 2, "", Location.UNKNOWN, ""));
  }
}
