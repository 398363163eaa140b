package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.text.HostNames;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Parses hosts as Open MPI and Hydra list them, in a file or after {@code -H}. The two syntaxes may
 * be mixed. An entry that gives no slots gets no default here, since the launchers disagree on it.
 */
public final class Hostfile {
  private static final int MAX_PORT = 65535;

  private Hostfile() {}

  public static List<HostEntry> read(TextFile file) throws JobException {
    List<HostEntry> entries = new ArrayList<>();
    Set<String> excluded = new HashSet<>();
    CpuLimit cpus = new CpuLimit();
    for (TextFile.Line line : file.lines()) {
      List<String> words = fields(line.words());
      try {
        if (words.getFirst().startsWith("^") && words.size() == 1) {
          excluded.add(Hosts.key(entry(words.getFirst().substring(1)).name()));
        } else {
          HostEntry entry = entry(words.getFirst());
          for (String word : words.subList(1, words.size())) {
            entry = amend(entry, word, cpus);
          }
          entries.add(checked(entry));
        }
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    entries.removeIf(entry -> !excluded.isEmpty() && excluded.contains(Hosts.key(entry.name())));
    if (entries.isEmpty()) {
      throw new JobException("the hostfile " + RawText.quoted(file.name()) + " names no host");
    }
    return entries;
  }

  /**
   * Reads {@code [user@]host[:slots]}, separated by commas. A bare host has one slot, and {@code *}
   * leaves the slots unset.
   */
  public static List<HostEntry> list(String text) throws JobException {
    List<HostEntry> entries = new ArrayList<>();
    for (String item : text.split(",", -1)) {
      String word = item.strip();
      if (word.endsWith(":*") || word.endsWith(":auto")) {
        entries.add(entry(word.substring(0, word.lastIndexOf(':'))));
      } else if (!word.isEmpty()) {
        HostEntry entry = entry(word);
        entries.add(entry.slots().isEmpty() ? entry.slots(1) : entry);
      }
    }
    if (entries.isEmpty()) {
      throw new JobException("the list of hosts is empty");
    }
    return entries;
  }

  /**
   * Joins words that are split by blanks around {@code =} or {@code :}, and drops a comment that
   * starts inside a word.
   */
  static List<String> fields(List<String> words) {
    List<String> fields = new ArrayList<>();
    StringBuilder last = new StringBuilder();
    for (String word : words) {
      int comment = word.indexOf('#');
      String field = comment < 0 ? word : word.substring(0, comment);
      boolean joined =
          last.isEmpty()
              || joins(last.charAt(last.length() - 1))
              || (!field.isEmpty() && joins(field.charAt(0)));
      if (!joined) {
        fields.add(last.toString());
        last.setLength(0);
      }
      last.append(field);
      if (comment >= 0) {
        break;
      }
    }
    fields.add(last.toString());
    return fields;
  }

  private static boolean joins(char sign) {
    return sign == '=' || sign == ':';
  }

  static HostEntry entry(String word) throws JobException {
    int at = word.lastIndexOf('@');
    String name = word.substring(at + 1);
    String slots = null;
    int colon = name.lastIndexOf(':');
    // An IPv6 address has several colons, and takes brackets if slots follow.
    if (colon > 0 && (name.indexOf(':') == colon || name.charAt(colon - 1) == ']')) {
      slots = name.substring(colon + 1);
      name = name.substring(0, colon);
    }
    name = name.startsWith("[") && name.endsWith("]") ? name.substring(1, name.length() - 1) : name;
    if (name.length() > HostNames.MAX_LENGTH) {
      throw new JobException(
          RawText.quoted(word)
              + " is not a host: a name may have "
              + HostNames.MAX_LENGTH
              + " bytes at most");
    } else if (!HostNames.isName(name)
        || (name.indexOf(':') >= 0 && !name.matches("(?=.*::|(.*:){7})[\\p{XDigit}:.]+"))) {
      throw new JobException(
          RawText.quoted(word) + " is not a host, such as node1, node1:4 or user@node1");
    }
    HostEntry entry =
        slots == null ? HostEntry.of(name) : HostEntry.of(name).slots(count(word, slots));
    return at < 0 ? entry : user(entry, word.substring(0, at));
  }

  private static HostEntry amend(HostEntry entry, String word, CpuLimit cpus) throws JobException {
    int equals = word.indexOf('=');
    String value = word.substring(equals + 1);
    return switch (word.substring(0, Math.max(0, equals)).toLowerCase(Locale.ROOT)) {
      case "slots", "count", "cpu" -> entry.slots(count(word, value));
      case "max-slots",
          "max_slots",
          "slots-max",
          "slots_max",
          "max-count",
          "max_count",
          "count-max",
          "count_max",
          "max-cpu",
          "max_cpu",
          "cpu-max",
          "cpu_max" ->
          new HostEntry(
              entry.name(),
              entry.user(),
              entry.slots(),
              OptionalInt.of(count(word, value)),
              entry.binding(),
              entry.port());
      case "user", "username" -> user(entry, value);
      case "port" -> {
        int port = Ranges.number(value);
        if (port < 1 || port > MAX_PORT) {
          throw new JobException(RawText.quoted(word) + " needs a port from 1 to " + MAX_PORT);
        }
        yield entry.port(port);
      }
      case "binding" -> {
        Binding binding = cpus.add(new LayoutBuilder().bindTo(value).build().binding());
        yield new HostEntry(
            entry.name(),
            entry.user(),
            entry.slots(),
            entry.maxSlots(),
            Optional.of(binding),
            entry.port());
      }
      default ->
          throw new JobException(
              RawText.quoted(word)
                  + " is not slots=N, max-slots=N, user=NAME, port=N or binding=HOW");
    };
  }

  private static HostEntry user(HostEntry entry, String user) throws JobException {
    if (!HostNames.isName(user.replace('@', '.'))) {
      throw new JobException(RawText.quoted(user) + " is not the name of a user");
    }
    return new HostEntry(
        entry.name(),
        Optional.of(user),
        entry.slots(),
        entry.maxSlots(),
        entry.binding(),
        entry.port());
  }

  private static HostEntry checked(HostEntry entry) throws JobException {
    if (entry.maxSlots().isEmpty()) {
      return entry;
    }
    int max = entry.maxSlots().getAsInt();
    if (entry.slots().orElse(0) > max) {
      throw new JobException(
          "max-slots=" + max + " is less than the " + entry.slots().getAsInt() + " slots");
    }
    return entry.slots(entry.slots().orElse(max));
  }

  static int count(String word, String digits) throws JobException {
    int count = Ranges.number(digits);
    if (count < 0) {
      throw new JobException(RawText.quoted(word) + " does not end in a number of slots");
    }
    return count;
  }
}
