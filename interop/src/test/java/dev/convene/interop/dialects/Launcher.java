package dev.convene.interop.dialects;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Path;
import java.util.Locale;

/** The real launcher of each exact dialect. */
enum Launcher {
  OPENMPI4,
  OPENMPI5,
  MPICH,
  INTEL;

  String dialect() {
    return name().toLowerCase(Locale.ROOT);
  }

  Object[] words() {
    return switch (this) {
      case OPENMPI4 -> new Object[] {Mpi.OPEN_MPI_4.tool("mpirun"), "--allow-run-as-root"};
      case OPENMPI5 -> new Object[] {Mpi.OPEN_MPI_5.tool("mpirun"), "--allow-run-as-root"};
      case MPICH -> new Object[] {Mpi.MPICH_5.tool("mpiexec")};
      case INTEL -> new Object[] {Peers.conda("intel/bin/mpiexec")};
    };
  }

  /** The options that make it start other hosts through this program. */
  Object[] through(Path ssh) {
    return switch (this) {
      case OPENMPI4 ->
          new Object[] {"--mca", "plm_rsh_agent", ssh, "--mca", "rtc_hwloc_vmhole", "none"};
      case OPENMPI5 -> new Object[] {"--prtemca", "plm_ssh_agent", ssh};
      case MPICH -> new Object[] {"-launcher", "ssh", "-launcher-exec", ssh};
      case INTEL -> new Object[] {"-bootstrap", "ssh", "-bootstrap-exec", ssh};
    };
  }

  Command real(Sandbox sandbox) {
    return sandbox.command(words());
  }

  Command convene(Sandbox sandbox) {
    return sandbox.command("convene").env("CONVENE_DIALECT", dialect());
  }
}
