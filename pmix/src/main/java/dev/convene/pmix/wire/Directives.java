package dev.convene.pmix.wire;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The attributes that qualify a request. Their types vary between clients, so reading is lenient.
 */
public record Directives(List<Info> entries) {
  public static final Directives NONE = new Directives(List.of());

  public Directives {
    entries = List.copyOf(entries);
  }

  public Directives with(String key, Value value) {
    List<Info> more = new ArrayList<>(entries);
    more.add(new Info(key, value));
    return new Directives(more);
  }

  /** Adds a flag that is set. */
  public Directives with(String flag) {
    return with(flag, Value.of(true));
  }

  /** Adds a time limit, rounded up to the whole seconds that PMIx counts in. */
  public Directives within(Duration limit) {
    long seconds =
        Math.min(limit.toSeconds(), Integer.MAX_VALUE - 1) + (limit.toNanosPart() > 0 ? 1 : 0);
    return with(PMIX_TIMEOUT, new Value.Int(DataType.INT, Math.max(1, seconds)));
  }

  public Optional<Duration> timeLimit() {
    for (Info info : entries) {
      if (info.key().equals(PMIX_TIMEOUT)
          && info.value() instanceof Value.Int seconds
          && seconds.value() > 0) {
        return Optional.of(Duration.ofSeconds(Math.min(seconds.value(), Integer.MAX_VALUE)));
      }
    }
    return Optional.empty();
  }

  /** The last value under this key. */
  public Optional<Value> find(String key) {
    return entries.stream()
        .filter(info -> info.key().equals(key))
        .map(Info::value)
        .reduce((first, later) -> later);
  }

  public Optional<String> text(String key) {
    return find(key).filter(Value.Text.class::isInstance).map(Value::asString);
  }

  public OptionalLong number(String key) {
    return find(key).filter(Value.Int.class::isInstance).stream()
        .mapToLong(Value::asLong)
        .findFirst();
  }

  /** The entries of an array of {@link Info}. Any other value has none. */
  public static Directives of(Value array) {
    return array instanceof Value.Array list && list.elementType() == DataType.INFO
        ? new Directives(list.elements().stream().map(Info.class::cast).toList())
        : NONE;
  }

  public boolean isSet(String key) {
    for (Info info : entries) {
      Value value = info.value();
      if (info.key().equals(key) && (value instanceof Value.None || value instanceof Value.Bool)) {
        return value.asBoolean();
      }
    }
    return false;
  }

  /** Whether a key is present and not false. Older tools give a rank in place of a flag. */
  public boolean isOn(String key) {
    return find(key).filter(value -> !value.equals(Value.of(false))).isPresent();
  }

  /** The entries whose values are strings. */
  public Map<String, String> texts() {
    Map<String, String> texts = new HashMap<>();
    for (Info info : entries) {
      if (info.value() instanceof Value.Text text) {
        texts.put(info.key(), text.asString());
      }
    }
    return texts;
  }

  /** The processes under this key, which has one or an array of them. */
  public List<Proc> procs(String key) {
    Value value = find(key).orElse(new Value.None());
    List<Value> all = value instanceof Value.Array array ? array.elements() : List.of(value);
    return all.stream().filter(Proc.class::isInstance).map(Proc.class::cast).toList();
  }

  /** The words of every comma-separated list under this key. */
  public List<String> words(String key) {
    List<String> words = new ArrayList<>();
    for (Info info : entries) {
      if (info.key().equals(key) && info.value() instanceof Value.Text text) {
        words.addAll(List.of(text.asString().split(",", -1)));
      }
    }
    words.removeIf(String::isEmpty);
    return words;
  }

  static Directives read(Unpacker in) {
    return new Directives(in.list(DataType.INFO, Info.class));
  }

  void write(Packer out) {
    out.list(DataType.INFO, entries);
  }
}
