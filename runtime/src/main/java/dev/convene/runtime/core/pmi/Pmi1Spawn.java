package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.exchange.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Collects the lines of a PMI-1 spawn: a block for each program, with a field on each line. */
final class Pmi1Spawn {
  private static final int MAX_BYTES = 8 << 20;

  private final List<Program> programs = new ArrayList<>();
  private final Map<String, String> kvs = new HashMap<>();
  private Map<String, String> block = new HashMap<>();
  private int size;

  /** Returns whether that was the last line of the last block. */
  boolean add(String line) {
    size += line.length() + 1;
    if (size > MAX_BYTES) {
      throw new MalformedException("a spawn is longer than " + (MAX_BYTES >> 20) + " MiB");
    } else if (!line.strip().equals("endcmd")) {
      String[] pair = line.split("=", 2);
      block.put(pair[0].strip(), pair[pair.length - 1]);
      return false;
    }
    PmiMessage fields = new PmiMessage(block);
    block = new HashMap<>();
    programs.add(program(fields));
    kvs.putAll(pairs(fields, "preput"));
    return fields.number("spawnssofar") >= fields.number("totspawns");
  }

  void ask(Session session, Consumer<Status> answer) {
    SpawnReader.ask(
        session,
        new PmixRequest.Spawn(Directives.NONE, programs),
        kvs,
        (status, child) -> answer.accept(status));
  }

  private static Program program(PmiMessage fields) {
    List<String> arguments = new ArrayList<>(List.of(fields.text("execname")));
    while (fields.has("argcnt") && arguments.size() <= fields.number("argcnt")) {
      arguments.add(fields.text("arg" + arguments.size()));
    }
    List<Info> keys = new ArrayList<>();
    pairs(fields, "info").forEach((key, value) -> keys.add(new Info(key, Value.of(value))));
    return new Program(
        arguments.getFirst(),
        arguments,
        List.of(),
        "",
        fields.number("nprocs"),
        new Directives(keys));
  }

  private static Map<String, String> pairs(PmiMessage fields, String kind) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (int i = 0; fields.has(kind + "_key_" + i); i++) {
      pairs.put(fields.text(kind + "_key_" + i), fields.text(kind + "_val_" + i));
    }
    return pairs;
  }
}
