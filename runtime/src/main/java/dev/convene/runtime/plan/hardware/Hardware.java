package dev.convene.runtime.plan.hardware;

import java.util.ArrayList;
import java.util.List;

/**
 * What a host has besides its CPUs. It is looked for only when a job asks for some of it.
 *
 * @param gpus those that the Node may use, all of one vendor
 * @param gpuSource how the GPUs were found and what has limited them, in words for a message
 * @param memory the bytes of memory that the Node's processes may use
 * @param hiddenGpus the others that the runtime counts. A variable's words are read among all
 */
public record Hardware(
    List<Gpu> gpus,
    String gpuSource,
    List<NetworkCard> cards,
    List<NumaNode> numaNodes,
    long memory,
    List<Gpu> hiddenGpus) {
  /** The {@link #gpuSource} of a host that has no GPU at all. */
  public static final String NO_GPU = "sysfs shows no GPU";

  /** Stands for a host's hardware until it has been looked for. */
  public static final Hardware UNKNOWN = new Hardware(List.of(), "", List.of(), List.of(), 0);

  public Hardware {
    gpus = List.copyOf(gpus);
    cards = List.copyOf(cards);
    numaNodes = List.copyOf(numaNodes);
    hiddenGpus = List.copyOf(hiddenGpus);
  }

  public Hardware(
      List<Gpu> gpus,
      String gpuSource,
      List<NetworkCard> cards,
      List<NumaNode> numaNodes,
      long memory) {
    this(gpus, gpuSource, cards, numaNodes, memory, List.of());
  }

  public Hardware withGpus(List<Gpu> visible, List<Gpu> hidden, String source) {
    return new Hardware(visible, source, cards, numaNodes, memory, hidden);
  }

  /** The visible and the hidden GPUs, by index. */
  public List<Gpu> allGpus() {
    List<Gpu> all = new ArrayList<>(gpus);
    all.addAll(hiddenGpus);
    all.sort((a, b) -> a.index() - b.index());
    return all;
  }
}
