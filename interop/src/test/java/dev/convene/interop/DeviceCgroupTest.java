package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cgroup;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A real device cgroup limits GPUs. Their device files have the numbers of /dev/zero and /dev/full.
 */
@Sandboxed
@Tag("long")
class DeviceCgroupTest {
  private static final String HOST =
      """
      set -e
      mount -t tmpfs none /dev
      mknod -m 666 /dev/null c 1 3
      mknod -m 666 /dev/random c 1 8
      mknod -m 666 /dev/urandom c 1 9
      mknod -m 666 /dev/nvidia0 c 1 7
      mknod -m 666 /dev/nvidia1 c 1 5
      mount -t tmpfs none /proc/driver
      for minor in 0 1; do
        mkdir -p /proc/driver/nvidia/gpus/0000:e$minor:00.0
        echo "Device Minor: $minor" >/proc/driver/nvidia/gpus/0000:e$minor:00.0/information
      done
      convene topology | grep -o 'GPU . .*:00.0'
      echo 0 >"$1"
      (: </dev/nvidia0) 2>/dev/null || echo refused
      convene topology | grep -o 'GPU . .*:00.0'
      convene -n 2 --gpus-per-rank 1 true
      """;

  @Test
  void onlyTheGpusThatItAllowsAreCounted(Sandbox sandbox) {
    try (Cgroup group = Cgroup.denying("c 1:7 rw")) {
      Outcome run = sandbox.command("unshare", "--mount").script(HOST).with(group.members()).run();

      assertThat(run.expect(125).lines())
          .containsExactly(
              "GPU 0  0000:e0:00.0", "GPU 1  0000:e1:00.0", "refused", "GPU 0  0000:e1:00.0");
      assertThat(run.stderr())
          .contains("has 1 (found in /proc/driver/nvidia, without 1 whose device files");
    }
  }
}
