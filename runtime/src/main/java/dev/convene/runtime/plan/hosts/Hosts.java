package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;

/** A list of hosts, in which a host can be found by its full name or its short name. */
public final class Hosts {
  private static final int MAX_SHOWN = 8;

  private final String own;
  private final String origin;
  private final List<HostEntry> entries;
  private final Map<String, HostEntry> byName = new HashMap<>();
  private final Map<String, List<HostEntry>> byShortName = new HashMap<>();

  /**
   * @param own the name of this host
   * @param origin what to call these hosts in an error, such as "the allocation"
   */
  public Hosts(List<HostEntry> listed, String own, String origin) {
    this.own = own;
    this.origin = origin;
    entries = merged(listed);
    for (HostEntry entry : entries) {
      byName.put(key(entry.name()), entry);
      byShortName.computeIfAbsent(shortName(entry.name()), name -> new ArrayList<>()).add(entry);
    }
  }

  /**
   * Whether a name is this host's. No DNS look-up is made. A name that is longer than this host's
   * own may be another machine's, so it counts as another host.
   */
  public static boolean isOwn(String name, String own) {
    String key = key(name);
    return key.equals(key(own))
        || key.equals(shortName(own))
        || key.equals("localhost")
        || key.equals("localhost.localdomain")
        || key.equals("::1")
        || (key.startsWith("127.") && isAddress(key));
  }

  /**
   * The entries with one spelling for each host: the first one used, or for this host its own name.
   */
  public static List<HostEntry> respelled(List<HostEntry> entries, String own) {
    Map<String, String> spellings = HashMap.newHashMap(entries.size());
    List<HostEntry> respelled = new ArrayList<>();
    for (HostEntry entry : entries) {
      String name =
          spellings.computeIfAbsent(key(entry.name()), key -> isOwn(key, own) ? own : entry.name());
      respelled.add(entry.name(name));
    }
    return respelled;
  }

  /**
   * An allocation's hosts, with this host under its own name where the scheduler has added a domain
   * to it. The caller runs on one of these hosts, so the only name that fits is its own.
   */
  public static List<HostEntry> withOwnName(List<HostEntry> allocation, String own) {
    String prefix = key(own) + ".";
    List<HostEntry> fitting = new ArrayList<>();
    for (HostEntry host : allocation) {
      if (isOwn(host.name(), own)) {
        return allocation;
      } else if (key(host.name()).startsWith(prefix) && !isAddress(host.name())) {
        fitting.add(host);
      }
    }
    if (fitting.size() != 1) {
      return allocation;
    }
    List<HostEntry> renamed = new ArrayList<>(allocation);
    renamed.set(allocation.indexOf(fitting.getFirst()), fitting.getFirst().name(own));
    return renamed;
  }

  /**
   * Each host once, with its slots added up. As in Open MPI, a host that is repeated has one for
   * each bare mention.
   */
  public static List<HostEntry> merged(List<HostEntry> entries) {
    Map<String, HostEntry> merged = LinkedHashMap.newLinkedHashMap(entries.size());
    for (HostEntry entry : entries) {
      merged.merge(key(entry.name()), entry, Hosts::add);
    }
    return List.copyOf(merged.values());
  }

  /** Merges consecutive entries for one host into one entry, as Hydra does. */
  public static List<HostEntry> runs(List<HostEntry> entries) {
    List<HostEntry> runs = new ArrayList<>();
    for (HostEntry entry : entries) {
      boolean again = !runs.isEmpty() && runs.getLast().name().equalsIgnoreCase(entry.name());
      runs.add(again ? add(runs.removeLast(), entry) : entry);
    }
    return runs;
  }

  /**
   * The wanted entries, under this list's names. What an entry leaves unset is taken from this
   * list.
   */
  public List<HostEntry> select(List<HostEntry> wanted) throws JobException {
    List<HostEntry> selected = new ArrayList<>();
    for (HostEntry entry : wanted) {
      HostEntry known = find(entry.name());
      selected.add(
          new HostEntry(
              known.name(),
              entry.user().or(known::user),
              entry.slots().isPresent() ? entry.slots() : known.slots(),
              entry.maxSlots().isPresent() ? entry.maxSlots() : known.maxSlots(),
              entry.binding().or(known::binding),
              entry.port().isPresent() ? entry.port() : known.port()));
    }
    return selected;
  }

  /** The host with this name, or else the only host whose name differs from it by a domain. */
  public HostEntry find(String name) throws JobException {
    String key = key(isOwn(name, own) && !byName.containsKey(key(name)) ? own : name);
    HostEntry exact = byName.get(key);
    if (exact != null) {
      return exact;
    }
    List<HostEntry> candidates =
        new ArrayList<>(byShortName.getOrDefault(shortName(key), List.of()));
    candidates.removeIf(
        entry ->
            !key(entry.name()).startsWith(key + ".") && !key.startsWith(key(entry.name()) + "."));
    if (candidates.size() == 1) {
      return candidates.getFirst();
    }
    throw new JobException(
        candidates.isEmpty()
            ? "the host "
                + RawText.quoted(name)
                + " is not in "
                + origin
                + ", which has "
                + names(entries)
            : "the host "
                + RawText.quoted(name)
                + " could be any of "
                + names(candidates)
                + " in "
                + origin
                + "; give its full name");
  }

  static String key(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  private static HostEntry add(HostEntry first, HostEntry next) {
    OptionalInt max =
        first.maxSlots().isPresent() && next.maxSlots().isPresent()
            ? OptionalInt.of(sum(first.maxSlots(), next.maxSlots()))
            : OptionalInt.empty();
    return new HostEntry(
        first.name(),
        first.user().or(next::user),
        OptionalInt.of(sum(first.slots(), next.slots())),
        max,
        first.binding().or(next::binding),
        first.port().isPresent() ? first.port() : next.port());
  }

  private static int sum(OptionalInt a, OptionalInt b) {
    return Math.clamp((long) a.orElse(1) + b.orElse(1), 0, Integer.MAX_VALUE);
  }

  public static String shortName(String name) {
    int dot = name.indexOf('.');
    return key(dot < 0 || isAddress(name) ? name : name.substring(0, dot));
  }

  private static boolean isAddress(String name) {
    return name.chars().allMatch(c -> c == '.' || Character.isDigit(c));
  }

  /** The names of the first few hosts, for a message. */
  public static String names(List<HostEntry> hosts) {
    return listed(hosts.stream().map(HostEntry::name).toList(), MAX_SHOWN);
  }

  /** Such as {@code a, b and 3 more}. */
  public static String listed(List<String> names, int maxShown) {
    int shown = Math.min(names.size(), maxShown);
    return String.join(", ", names.subList(0, shown))
        + (shown < names.size() ? " and " + (names.size() - shown) + " more" : "");
  }
}
