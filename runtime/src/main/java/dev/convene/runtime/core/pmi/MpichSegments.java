package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.platform.Storage;
import java.util.List;

/**
 * The shared memory of MPICH 5, which it removes only in MPI_Finalize and which PMI-1 gives it no
 * way to register. It is named after a hash of the job's name, and the host's index.
 */
final class MpichSegments {
  private static final int FNV_BASIS = 0x811c9dc5;
  private static final int FNV_PRIME = 0x01000193;

  private MpichSegments() {}

  static void removeAtEnd(Session session) {
    JobOnHost onHost = session.job().onHost();
    String suffix = Integer.toHexString(fnv1a(onHost.name())) + "_" + onHost.host();
    for (String prefix : List.of("/dev/shm/mpich_shm_", "/dev/shm/mpich_vci_")) {
      session.removeAtEnd(new Storage.Cleanup(prefix + suffix, false, false, false, List.of()));
    }
  }

  private static int fnv1a(String text) {
    int hash = FNV_BASIS;
    for (byte next : RawText.encode(text)) {
      hash = (hash ^ (next & 0xff)) * FNV_PRIME;
    }
    return hash;
  }
}
