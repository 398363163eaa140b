package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The GPUs that a Node knows of only through the variables of its scheduler or its caller. */
public final class ListedGpus {
  /** More than any host has. */
  private static final int MAX_GPUS = 1024;

  /** Slurm's own lists, which count all GPUs of the host. */
  private static final List<String> SLURM_LISTS = List.of("SLURM_STEP_GPUS", "SLURM_JOB_GPUS");

  private ListedGpus() {}

  /**
   * For a host whose files show no GPU: those of the first variable that lists any.
   *
   * @param vendors in the order of preference, since Slurm sets the variables of all
   */
  public static Hardware instead(
      Hardware none, List<Vendor> vendors, Map<String, String> variables) {
    for (Vendor vendor : vendors) {
      String list = variables.get(vendor.variable());
      if (list != null) {
        return listed(none, vendor, vendor.variable(), VisibleGpus.words(list), variables);
      }
    }
    for (String name : RocmLists.UPPER) {
      if (variables.containsKey(name)) {
        return listed(none, Vendor.AMD, name, VisibleGpus.words(variables.get(name)), variables);
      }
    }
    for (String name : SLURM_LISTS) {
      if (variables.containsKey(name)) {
        return listed(
            none, vendors.getFirst(), name, VisibleGpus.words(variables.get(name)), variables);
      }
    }
    int count = Math.min(MAX_GPUS, Ranges.number(variables.getOrDefault("SLURM_GPUS_ON_NODE", "")));
    List<String> numbers = IntStream.range(0, count).mapToObj(String::valueOf).toList();
    return count < 0
        ? none
        : listed(none, vendors.getFirst(), "SLURM_GPUS_ON_NODE", numbers, variables);
  }

  private static Hardware listed(
      Hardware none,
      Vendor vendor,
      String name,
      List<String> words,
      Map<String, String> variables) {
    Set<String> ids = new LinkedHashSet<>();
    for (String word : words) {
      String id = word.strip();
      int number = Ranges.number(id);
      if (ids.size() < MAX_GPUS && (number >= 0 ? number < MAX_GPUS : isName(vendor, id))) {
        ids.add(number >= 0 ? String.valueOf(number) : id);
      } else if (vendor != Vendor.INTEL) {
        break;
      }
    }
    // A number keeps its value as the index, and names are numbered after the numbers.
    int next = ids.stream().mapToInt(Ranges::number).max().orElse(-1) + 1;
    List<Gpu> gpus = new ArrayList<>();
    for (String id : ids) {
      int number = Ranges.number(id);
      String uuid = number >= 0 || vendor == Vendor.INTEL ? "" : id;
      gpus.add(new Gpu(vendor, number >= 0 ? number : next++, id, uuid, Location.UNKNOWN));
    }
    String source =
        "taken from " + VisibleGpus.setting(name, variables) + ", as " + none.gpuSource();
    return none.withGpus(gpus, List.of(), source);
  }

  private static boolean isName(Vendor vendor, String word) {
    return switch (vendor) {
      case NVIDIA -> CudaList.isUuid(word);
      case AMD -> RocmLists.isUuid(word);
      case INTEL -> LevelZeroMask.isDevice(word);
    };
  }

  /**
   * Adds the devices of {@code CUDA_VISIBLE_DEVICES} whose UUIDs no file shows: MIG instances, and
   * GPUs that the driver has not started yet.
   */
  public static Hardware withUnknownUuids(Hardware found, Map<String, String> variables) {
    List<Gpu> known = found.gpus();
    if (known.isEmpty() || known.getFirst().vendor() != Vendor.NVIDIA) {
      return found;
    }
    List<Gpu> gpus = new ArrayList<>(known);
    for (String word : VisibleGpus.words(variables.getOrDefault(Vendor.NVIDIA.variable(), ""))) {
      String id = word.strip();
      if (gpus.size() < MAX_GPUS && CudaList.isUuid(id) && CudaList.named(gpus, id).isEmpty()) {
        List<Gpu> candidates = candidates(known, id);
        if (!candidates.isEmpty()) {
          Gpu first = candidates.getFirst();
          Location location = common(candidates);
          int index = gpus.getLast().index() + 1;
          String model = location.pci().isEmpty() ? "" : first.model();
          gpus.add(new Gpu(Vendor.NVIDIA, index, id, id, location, model));
        }
      }
    }
    return found.withGpus(gpus, found.hiddenGpus(), found.gpuSource());
  }

  /** The GPUs that a UUID which names none could belong to. */
  private static List<Gpu> candidates(List<Gpu> known, String id) {
    if (!id.startsWith("MIG-")) {
      return known.stream().filter(gpu -> gpu.uuid().isEmpty() && !gpu.isMigInstance()).toList();
    }
    int slash = id.indexOf('/');
    List<Gpu> parent = slash < 0 ? List.of() : CudaList.named(known, id.substring(4, slash));
    List<Gpu> instances = known.stream().filter(Gpu::isMigInstance).toList();
    return !parent.isEmpty() ? parent : instances.isEmpty() ? known : instances;
  }

  /** As much of the location as all these GPUs share. */
  private static Location common(List<Gpu> gpus) {
    Location first = gpus.getFirst().location();
    if (gpus.stream().allMatch(gpu -> gpu.location().pci().equals(first.pci()))) {
      return first;
    }
    return gpus.stream().allMatch(gpu -> gpu.location().cpus().equals(first.cpus()))
        ? new Location("", first.numa(), first.cpus())
        : Location.UNKNOWN;
  }

  /**
   * Keeps to Slurm's allocation where nothing else has: no vendor's variable is set, and more GPUs
   * open than the job has.
   */
  public static Hardware withinSlurm(Hardware found, Map<String, String> variables) {
    List<Gpu> gpus = found.gpus();
    String name = SLURM_LISTS.stream().filter(variables::containsKey).findFirst().orElse(null);
    if (name == null
        || gpus.isEmpty()
        || !found.hiddenGpus().isEmpty()
        || variables.containsKey(gpus.getFirst().vendor().variable())) {
      return found;
    }
    List<Integer> numbers = Ranges.parse(variables.getOrDefault(name, "")).orElse(List.of());
    // Slurm counts a card with tiles once.
    List<String> cards = gpus.stream().map(ListedGpus::card).distinct().toList();
    if (numbers.isEmpty() || numbers.size() >= cards.size()) {
      return found;
    }
    List<Gpu> visible = new ArrayList<>();
    List<Gpu> hidden = new ArrayList<>();
    gpus.forEach(gpu -> (numbers.contains(cards.indexOf(card(gpu))) ? visible : hidden).add(gpu));
    return found.withGpus(
        visible,
        hidden,
        found.gpuSource() + ", limited by " + VisibleGpus.setting(name, variables));
  }

  private static String card(Gpu gpu) {
    return gpu.vendor() == Vendor.INTEL ? gpu.location().pci() : gpu.id();
  }
}
