package dev.convene.interop.rank;

import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The scenario "types" of pmix_client.c, with the values of samples.h. */
public final class Samples {
  private Samples() {}

  public static void main(String[] arguments) {
    try (Pmix pmix = Pmix.connect()) {
      int size = pmix.get(Keys.JOB_SIZE);
      of(pmix.self()).forEach((key, value) -> pmix.put(Scope.GLOBAL, key, value));
      pmix.commit();
      pmix.fence();
      for (int rank = 0; rank < size; rank++) {
        check(pmix, pmix.peer(rank));
      }
      pmix.fence();
      System.out.println("rank " + pmix.self().rank() + " of " + size + " in Java");
    }
  }

  private static void check(Pmix pmix, Proc owner) {
    of(owner)
        .forEach(
            (key, wanted) -> {
              Value got = pmix.get(owner, key);
              if (!got.equals(wanted)) {
                throw new AssertionError("'" + key + "' of " + owner + " is " + got);
              }
            });
  }

  private static Map<String, Value> of(Proc owner) {
    int r = owner.rank();
    Value name = Value.of("größe " + r);
    Map<String, Value> all = new LinkedHashMap<>();
    all.put("bool", Value.of(r % 2 == 1));
    all.put("byte", new Value.Int(DataType.BYTE, 200L + r));
    all.put("size", new Value.Int(DataType.SIZE, (1L << 40) + r));
    all.put("pid", new Value.Int(DataType.PID, 70_000L + r));
    all.put("int", new Value.Int(DataType.INT, -1L - r));
    all.put("int8", new Value.Int(DataType.INT8, -128L + r));
    all.put("int16", new Value.Int(DataType.INT16, -32_768L + r));
    all.put("int32", Value.of(Integer.MIN_VALUE + r));
    all.put("int64", Value.of(Long.MIN_VALUE + r));
    all.put("uint", new Value.Int(DataType.UINT, 0xffff_ffffL - r));
    all.put("uint8", new Value.Int(DataType.UINT8, 0xffL - r));
    all.put("uint16", new Value.Int(DataType.UINT16, 0xffffL - r));
    all.put("uint32", new Value.Int(DataType.UINT32, 0xffff_ffffL - r));
    all.put("uint64", new Value.Int(DataType.UINT64, -1L - r));
    all.put("float", new Value.Real(DataType.FLOAT, r + 0.25));
    all.put("double", Value.of(-1e9 - r - 0.125));
    all.put("time", new Value.Int(DataType.TIME, 4_000_000_000L + r));
    all.put(
        "timeval",
        new Value.Struct(DataType.TIMEVAL, List.of(Value.of((long) r), Value.of(999_999L))));
    all.put("status", new Value.Int(DataType.STATUS, Status.TIMEOUT.code()));
    all.put("rank", new Value.Int(DataType.RANK, r));
    all.put("proc", owner);
    all.put("string", name);
    all.put("empty string", Value.of(""));
    all.put("long string", Value.of(letters(20_000, r)));
    all.put("bytes", Value.of(bytes(256, r)));
    all.put("many bytes", Value.of(bytes(300_000, r)));
    all.put(
        "numbers", array(Value.of(Integer.MIN_VALUE), Value.of(r), Value.of(Integer.MAX_VALUE)));
    all.put("words", array(Value.of("one"), name));
    all.put(
        "infos",
        array(new Info("count", new Value.Int(DataType.UINT16, r)), new Info("name", name)));
    return all;
  }

  private static Value array(Value... elements) {
    return new Value.Array(elements[0].type(), List.of(elements));
  }

  private static String letters(int count, int rank) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < count; i++) {
      text.append((char) ('a' + (i + rank) % 26));
    }
    return text.toString();
  }

  private static byte[] bytes(int count, int rank) {
    byte[] bytes = new byte[count];
    for (int i = 0; i < count; i++) {
      bytes[i] = (byte) (i * 7 + rank);
    }
    return bytes;
  }
}
