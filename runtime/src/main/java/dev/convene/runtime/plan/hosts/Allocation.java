package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.HostNames;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The hosts and slots that Slurm, PBS, LSF or Grid Engine has given the caller. */
public final class Allocation {
  private static final int MAX_HOSTS = 1_000_000;

  private static final List<String> HOST_LISTS =
      List.of(
          "SLURM_JOB_NODELIST", "SLURM_NODELIST", "PBS_NODEFILE", "LSB_MCPU_HOSTS", "PE_HOSTFILE");

  private Allocation() {}

  public static boolean exists(Map<String, String> variables) {
    return !Collections.disjoint(variables.keySet(), HOST_LISTS);
  }

  /** The allocation's hosts, each once. The list is empty outside an allocation. */
  public static List<HostEntry> of(Map<String, String> variables, TextFile.Reader files)
      throws JobException {
    if (HetJob.isIn(variables)) {
      List<HostEntry> hosts = new ArrayList<>();
      for (List<HostEntry> component : components(variables)) {
        hosts.addAll(component);
      }
      return Hosts.merged(hosts);
    }
    for (String name : HOST_LISTS) {
      String value = variables.getOrDefault(name, "").strip();
      if (!value.isEmpty()) {
        try {
          return Hosts.merged(
              switch (name) {
                case "PBS_NODEFILE" ->
                    Hostfile.read(files.text(value)).stream()
                        .map(host -> host.slots(host.slots().orElse(1)))
                        .toList();
                case "LSB_MCPU_HOSTS" -> lsf(TextFile.words(value));
                case "PE_HOSTFILE" -> gridEngine(files.text(value));
                default -> slurm(value, variables);
              });
        } catch (JobException e) {
          throw new JobException("cannot read the allocation in " + name + ": " + e.getMessage());
        }
      }
    }
    return List.of();
  }

  /** The hosts of each component of a heterogeneous Slurm job. Any other job has none. */
  public static List<List<HostEntry>> components(Map<String, String> variables)
      throws JobException {
    List<List<HostEntry>> components = new ArrayList<>();
    int hosts = 0;
    for (Map<String, String> own : HetJob.components(variables)) {
      try {
        List<HostEntry> entries = slurm(own.getOrDefault("SLURM_JOB_NODELIST", "").strip(), own);
        hosts += entries.size();
        checkCount(hosts);
        components.add(Hosts.merged(entries));
      } catch (JobException e) {
        throw new JobException(
            "cannot read the allocation in SLURM_JOB_NODELIST"
                + HetJob.suffix(components.size())
                + ": "
                + e.getMessage());
      }
    }
    return components;
  }

  /** The hosts of a list in Slurm's notation, such as {@code a[01-04],b}. */
  public static List<HostEntry> hosts(String list) throws JobException {
    return slurm(list, Map.of());
  }

  private static List<HostEntry> lsf(List<String> words) throws JobException {
    List<HostEntry> hosts = new ArrayList<>();
    for (int i = 0; i < words.size(); i += 2) {
      hosts.add(pair(words.subList(i, words.size())));
    }
    return hosts;
  }

  private static List<HostEntry> gridEngine(TextFile file) throws JobException {
    List<HostEntry> hosts = new ArrayList<>();
    for (TextFile.Line line : file.lines()) {
      try {
        hosts.add(pair(line.words()));
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    return hosts;
  }

  private static HostEntry pair(List<String> words) throws JobException {
    String slots = words.size() < 2 ? "" : words.get(1);
    return Hostfile.entry(words.getFirst())
        .slots(Hostfile.count((words.getFirst() + " " + slots).strip(), slots));
  }

  private static List<HostEntry> slurm(String list, Map<String, String> variables)
      throws JobException {
    List<HostEntry> hosts = new ArrayList<>();
    int start = 0;
    boolean inside = false;
    for (int i = 0; i <= list.length(); i++) {
      char c = i == list.length() ? ',' : list.charAt(i);
      inside = i < list.length() && (c == '[' || (inside && c != ']'));
      if (c == ',' && !inside) {
        expand("", list.substring(start, i), hosts);
        start = i + 1;
      }
    }
    // Within a job step, SLURM_TASKS_PER_NODE describes the step and not the allocation.
    for (String name : List.of("SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE")) {
      List<Integer> slots = variables.containsKey(name) ? repeats(variables.get(name)) : List.of();
      if (slots.size() == hosts.size()) {
        return IntStream.range(0, hosts.size())
            .mapToObj(host -> hosts.get(host).slots(slots.get(host)))
            .toList();
      }
    }
    if (variables.containsKey("SLURM_TASKS_PER_NODE")) {
      throw new JobException(
          "SLURM_TASKS_PER_NODE does not describe its " + hosts.size() + " hosts");
    }
    return hosts;
  }

  /** Expands a name such as {@code rack[1-2]n[08-11,15]}. */
  private static void expand(String done, String rest, List<HostEntry> hosts) throws JobException {
    int open = rest.indexOf('[');
    int close = rest.indexOf(']');
    if (open < 0 || close < open || done.length() > HostNames.MAX_LENGTH) {
      hosts.add(Hostfile.entry(done + rest));
      checkCount(hosts.size());
      return;
    }
    for (String range : rest.substring(open + 1, close).split(",", -1)) {
      String[] ends = range.split("-", 2);
      int first = Ranges.number(ends[0]);
      int last = Ranges.number(ends[ends.length - 1]);
      if (first < 0 || last < first) {
        throw new JobException(RawText.quoted(range) + " is not a range of numbers");
      }
      for (int number = first; number <= last; number++) {
        String digits = String.valueOf(number);
        String padded = "0".repeat(Math.max(0, ends[0].length() - digits.length())) + digits;
        expand(done + rest.substring(0, open) + padded, rest.substring(close + 1), hosts);
      }
    }
  }

  /** Expands counts such as {@code 2(x10),5}. */
  private static List<Integer> repeats(String text) throws JobException {
    List<Integer> counts = new ArrayList<>();
    for (String item : text.split(",", -1)) {
      int open = item.endsWith(")") ? item.indexOf("(x") : -1;
      int times = open < 0 ? 1 : Hostfile.count(item, item.substring(open + 2, item.length() - 1));
      checkCount(counts.size() + times);
      counts.addAll(
          Collections.nCopies(
              times, Hostfile.count(item, open < 0 ? item : item.substring(0, open))));
    }
    return counts;
  }

  private static void checkCount(int hosts) throws JobException {
    if (hosts > MAX_HOSTS) {
      throw new JobException("it has more than " + MAX_HOSTS + " hosts");
    }
  }
}
