package dev.convene.cli.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.convene.cli.launch.RendezvousOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Sizes;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The options of {@code convene kubernetes}.
 *
 * @param resources each pod's requests, which are also its limits, in Kubernetes' notation
 */
record PodOptions(
    String name,
    String image,
    int pods,
    Map<String, String> resources,
    int user,
    List<Volume> volumes) {
  /** A PersistentVolumeClaim, and where each pod mounts it. */
  record Volume(String claim, String path) {}

  static final String SECRET_DIRECTORY = "/run/convene";
  static final String SHARED_MEMORY = "/dev/shm";

  /** A label of RFC 1035, with room for the index and the suffix of a pod's name. */
  private static final Pattern NAME = Pattern.compile("[a-z]([-a-z0-9]{0,50}[a-z0-9])?");

  private static final Pattern IMAGE = Pattern.compile("[\\p{Alnum}\\[][\\w.:/@\\[\\]-]{0,1023}");
  private static final Pattern CPUS = Pattern.compile("(\\d{1,6})m|\\d{1,5}(\\.\\d{1,3})?");
  private static final Pattern GPUS =
      Pattern.compile("(?:([a-z0-9.-]{1,253}/[\\w.-]{1,63})=)?(\\d{1,4})");
  private static final Pattern VOLUME = Pattern.compile("([^:]{1,253}):(/[^:\\p{Cntrl}\\p{Cs}]+)");

  /** The name of a claim is a subdomain of RFC 1123. */
  private static final Pattern CLAIM =
      Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");

  /** Convene's own JVM needs about this much. */
  private static final long MIN_MEMORY = 128 << 20;

  private static final String MEMORY = "memory";
  private static final int DEFAULT_USER = 1000;

  static PodOptions of(CommandLine line) throws JobException {
    Settings all = line.all();
    Setting image = required(all, Option.IMAGE, "--image IMAGE");
    match(image, IMAGE, "the name of a container image");
    Setting name = all.last(Option.JOB_NAME).orElse(null);
    if (name != null) {
      match(
          name,
          NAME,
          "up to 52 lower-case letters, digits and '-', from a letter to a letter or digit");
    }
    Setting user = all.last(Option.RUN_AS).orElse(null);
    return new PodOptions(
        name == null ? "convene" : name.text(),
        image.text(),
        RendezvousOptions.hostCount(required(all, Option.PODS, "--pods N")),
        resources(all),
        user == null ? DEFAULT_USER : user.number(0),
        volumes(all));
  }

  String memory() {
    return requireNonNull(resources.get(MEMORY));
  }

  boolean hasGpus() {
    return resources.keySet().stream().anyMatch(resource -> resource.contains("/"));
  }

  /** The name by which all pods know the first. */
  String firstPod() {
    return name + "-0." + name;
  }

  private static Map<String, String> resources(Settings all) throws JobException {
    Map<String, String> resources = new LinkedHashMap<>();
    Setting cpus = all.last(Option.POD_CPUS).orElse(null);
    resources.put("cpu", cpus == null ? "1" : cpus(cpus));
    Setting memory = all.last(Option.POD_MEMORY).orElse(null);
    resources.put(MEMORY, memory == null ? "2Gi" : memory(memory));
    Setting gpus = all.last(Option.POD_GPUS).orElse(null);
    if (gpus != null) {
      Matcher found = match(gpus, GPUS, "a number of GPUs, such as 8 or amd.com/gpu=8");
      int count = Ranges.number(found.group(2));
      if (count > 0) {
        resources.put(
            found.group(1) == null ? "nvidia.com/gpu" : found.group(1), String.valueOf(count));
      }
    }
    return resources;
  }

  private static String cpus(Setting setting) throws JobException {
    String wanted = "a number of CPUs above 0, such as 8, 0.5 or 500m";
    String thousandths = match(setting, CPUS, wanted).group(1);
    if (new BigDecimal(thousandths == null ? setting.text() : thousandths).signum() == 0) {
      throw setting.needs(wanted);
    }
    return setting.text();
  }

  private static String memory(Setting setting) throws JobException {
    long bytes = Sizes.parse(setting.text()).orElse(0);
    if (bytes < MIN_MEMORY) {
      throw setting.needs("a size of 128M or more, such as 16G");
    }
    long mebibytes = Math.ceilDiv(bytes, 1 << 20);
    return mebibytes % 1024 == 0 ? mebibytes / 1024 + "Gi" : mebibytes + "Mi";
  }

  private static List<Volume> volumes(Settings all) throws JobException {
    List<Volume> volumes = new ArrayList<>();
    List<String> paths = new ArrayList<>(List.of(SECRET_DIRECTORY, SHARED_MEMORY));
    for (Setting setting : all.all(Option.VOLUME)) {
      Matcher found = match(setting, VOLUME, "a claim and an absolute path, such as data:/data");
      if (!CLAIM.matcher(found.group(1)).matches()) {
        throw setting.needs(
            "a claim's name of lower-case letters, digits, '-' and '.', with a letter or digit at each end and around each '.'");
      }
      String path = mountPath(setting, found.group(2));
      if (paths.contains(path)) {
        throw setting.needs("a path that no other volume has");
      }
      paths.add(path);
      volumes.add(new Volume(found.group(1), path));
    }
    return volumes;
  }

  /** The one spelling of a path, so that two mounts on one directory are noticed. */
  private static String mountPath(Setting setting, String typed) throws JobException {
    List<String> names = new ArrayList<>(List.of(typed.split("/", -1)));
    names.removeIf(name -> name.isEmpty() || name.equals("."));
    if (names.isEmpty() || names.contains("..")) {
      throw setting.needs("a path below / that has no '..'");
    }
    return "/" + String.join("/", names);
  }

  private static Setting required(Settings all, Option option, String usage) throws JobException {
    return all.last(option)
        .orElseThrow(() -> new JobException(usage + " is missing; see convene kubernetes --help"));
  }

  private static Matcher match(Setting setting, Pattern pattern, String wanted)
      throws JobException {
    Matcher matcher = pattern.matcher(setting.text());
    if (!matcher.matches()) {
      throw setting.needs(wanted);
    }
    return matcher;
  }
}
