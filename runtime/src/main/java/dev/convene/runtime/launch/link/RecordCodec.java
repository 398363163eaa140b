package dev.convene.runtime.launch.link;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.options.AccessOptions;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Encodes records as bytes, following their declarations: the components in order, a tag for the
 * choice among a sealed type's records, and a count before a collection. No class name is sent.
 * Both ends must run the same Convene, which {@link #version} lets them check.
 */
public final class RecordCodec {
  /** More than PMIx's values may nest. Each of their levels takes three levels here. */
  private static final int MAX_DEPTH = 400;

  private static final Map<Type, Codec> CODECS = new ConcurrentHashMap<>();

  private interface Writer {
    void write(Object value, ByteWriter out) throws ReflectiveOperationException;
  }

  private interface Reader {
    Object read(ByteReader in, int depth) throws ReflectiveOperationException;
  }

  private record Codec(Writer writer, Reader reader) {}

  private RecordCodec() {}

  public static <T> byte[] encode(Class<T> type, T value) {
    ByteWriter out = new ByteWriter();
    try {
      write(type, value, out);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot encode a " + type, e);
    }
    return out.toArray();
  }

  /** Throws {@link MalformedException} for any bytes that {@link #encode} cannot give. */
  public static <T> T decode(Class<T> type, byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    try {
      T value = type.cast(read(type, in, 0));
      if (in.remaining() > 0) {
        throw in.malformed("bytes follow the end of a message");
      }
      return requireNonNull(value);
    } catch (ReflectiveOperationException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | NullPointerException
        | ArithmeticException e) {
      throw in.malformed(
          "a message breaks a rule of its type: " + requireNonNullElse(e.getCause(), e));
    }
  }

  /** A value as one line of Base64, for the stdin of a new process. */
  public static <T> String toLine(Class<T> type, T value) {
    return Base64.getEncoder().encodeToString(encode(type, value)) + "\n";
  }

  /** Reads what {@link #toLine} gives. Empty if the next line is missing or is anything else. */
  public static <T> Optional<T> readLine(Class<T> type, BufferedReader in) {
    try {
      String line = requireNonNullElse(in.readLine(), "").strip();
      return Optional.of(decode(type, Base64.getDecoder().decode(line)));
    } catch (IOException | IllegalArgumentException | MalformedException e) {
      return Optional.empty();
    }
  }

  /**
   * Convene's release, and a hash that changes whenever the encoding of a protocol's messages does.
   * The hash is written out, since reflection on all messages would cost each start 20 ms. {@code
   * FingerprintTest} computes it, and fails until it is right.
   */
  public static String version(String fingerprint) {
    String release = RecordCodec.class.getPackage().getImplementationVersion();
    return requireNonNullElse(release, "unreleased") + "+" + fingerprint;
  }

  private static void write(Type type, @Nullable Object value, ByteWriter out)
      throws ReflectiveOperationException {
    // C's strings may be null, and PMIx carries them.
    if (type == String.class) {
      out.u8(value == null ? 0 : 1);
    }
    if (value != null) {
      codec(type).writer().write(value, out);
    }
  }

  private static @Nullable Object read(Type type, ByteReader in, int depth)
      throws ReflectiveOperationException {
    if (depth > MAX_DEPTH) {
      throw in.malformed("a message is nested more than " + MAX_DEPTH + " deep");
    }
    return type == String.class && in.u8() == 0 ? null : codec(type).reader().read(in, depth + 1);
  }

  private static Codec codec(Type type) {
    return CODECS.computeIfAbsent(
        type,
        key ->
            key instanceof ParameterizedType generic ? container(generic) : plain((Class<?>) key));
  }

  private static Codec plain(Class<?> type) {
    if (type == int.class || type == Integer.class) {
      return integer(value -> (Integer) value, Math::toIntExact);
    } else if (type == long.class || type == Long.class) {
      return integer(value -> (Long) value, bits -> bits);
    } else if (type == boolean.class || type == Boolean.class) {
      return integer(value -> (Boolean) value ? 1 : 0, bits -> bits != 0);
    } else if (type == double.class || type == Double.class) {
      return integer(value -> Double.doubleToRawLongBits((Double) value), Double::longBitsToDouble);
    } else if (type == float.class) {
      return integer(
          value -> Float.floatToRawIntBits((Float) value),
          bits -> Float.intBitsToFloat((int) bits));
    } else if (type == short.class) {
      return integer(value -> (Short) value, bits -> (short) bits);
    } else if (type == char.class) {
      return integer(value -> (Character) value, bits -> (char) bits);
    } else if (type == Duration.class) {
      return integer(value -> TimeUnit.NANOSECONDS.convert((Duration) value), Duration::ofNanos);
    } else if (type == OptionalInt.class) {
      return integer(
          value -> ((OptionalInt) value).orElse(-1),
          bits -> bits < 0 ? OptionalInt.empty() : OptionalInt.of((int) bits));
    } else if (type.isEnum()) {
      List<?> constants = List.of(type.getEnumConstants());
      return integer(constants::indexOf, bits -> constants.get((int) bits));
    } else if (type == String.class) {
      return new Codec(
          (value, out) -> CompactEncoding.bytes(RawText.encode((String) value), out),
          (in, depth) -> RawText.decode(CompactEncoding.bytes(in)));
    } else if (type == byte[].class) {
      return new Codec(
          (value, out) -> CompactEncoding.bytes((byte[]) value, out),
          (in, depth) -> CompactEncoding.bytes(in));
    } else if (type == BitSet.class) {
      return new Codec(
          (value, out) -> CompactEncoding.bits((BitSet) value, out),
          (in, depth) -> CompactEncoding.bits(in));
    } else if (type == RankSet.class) {
      return new Codec(
          (value, out) -> CompactEncoding.bits(((RankSet) value).toBitSet(), out),
          (in, depth) -> RankSet.of(CompactEncoding.bits(in)));
    } else if (type == Placement.class) {
      return new Codec(
          (value, out) -> CompactEncoding.placement((Placement) value, out),
          (in, depth) -> CompactEncoding.placement(in));
    } else if (type == Layout.Options.class) {
      return record(LayoutOptions.class);
    } else if (type == JobSpec.Options.class) {
      return record(JobOptions.class);
    } else if (type == Access.Options.class) {
      return record(AccessOptions.class);
    }
    return type.isRecord()
        ? record(type)
        : choice(List.of(requireNonNull(type.getPermittedSubclasses(), type.getName())));
  }

  private static Codec integer(ToLongFunction<Object> toBits, LongFunction<Object> fromBits) {
    return new Codec(
        (value, out) -> CompactEncoding.number(toBits.applyAsLong(value), out),
        (in, depth) -> fromBits.apply(CompactEncoding.number(in)));
  }

  private static Codec record(Class<?> type) {
    RecordComponent[] components = type.getRecordComponents();
    Type[] types =
        Arrays.stream(components).map(RecordComponent::getGenericType).toArray(Type[]::new);
    Class<?>[] erased =
        Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
    Constructor<?> canonical =
        Arrays.stream(type.getConstructors())
            .filter(each -> Arrays.equals(each.getParameterTypes(), erased))
            .findFirst()
            .orElseThrow();
    return new Codec(
        (value, out) -> {
          for (int i = 0; i < types.length; i++) {
            write(types[i], components[i].getAccessor().invoke(value), out);
          }
        },
        (in, depth) -> {
          @Nullable Object[] arguments = new Object[types.length];
          for (int i = 0; i < types.length; i++) {
            arguments[i] = read(types[i], in, depth);
          }
          return canonical.newInstance(arguments);
        });
  }

  private static Codec choice(List<Class<?>> options) {
    return new Codec(
        (value, out) -> {
          int tag = 0;
          while (!options.get(tag).isInstance(value)) {
            tag++;
          }
          write(options.get(tag), value, out.u8(tag));
        },
        (in, depth) -> requireNonNull(read(options.get(in.u8()), in, depth)));
  }

  /** A list, set, optional or map is a list of elements. A map's keys and values alternate. */
  private static Codec container(ParameterizedType type) {
    Type raw = type.getRawType();
    Type[] parts = type.getActualTypeArguments();
    return new Codec(
        (value, out) -> {
          List<Object> elements = flatten(value);
          CompactEncoding.number(elements.size(), out);
          for (int i = 0; i < elements.size(); i++) {
            write(parts[i % parts.length], elements.get(i), out);
          }
        },
        (in, depth) -> {
          List<Object> elements = new ArrayList<>();
          for (int i = 0, count = CompactEncoding.count(in); i < count; i++) {
            elements.add(requireNonNull(read(parts[i % parts.length], in, depth)));
          }
          return gather(raw, elements);
        });
  }

  private static List<Object> flatten(Object container) {
    List<Object> elements = new ArrayList<>();
    if (container instanceof Map<?, ?> map) {
      map.forEach((key, value) -> Collections.addAll(elements, key, value));
    } else if (container instanceof Optional<?> optional) {
      optional.ifPresent(elements::add);
    } else {
      elements.addAll((Collection<?>) container);
    }
    return elements;
  }

  private static Object gather(Type raw, List<Object> elements) {
    if (raw == Map.class) {
      Map<Object, Object> map = new LinkedHashMap<>();
      for (int i = 0; i < elements.size(); i += 2) {
        map.put(elements.get(i), elements.get(i + 1));
      }
      return map;
    }
    return raw == Optional.class
        ? elements.stream().findFirst()
        : raw == Set.class ? new LinkedHashSet<>(elements) : elements;
  }
}
