package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.exchange.Session;
import java.util.ArrayList;
import java.util.HashMap;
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
    kvs.putAll(fields.pairs("preput_key_", "preput_val_"));
    return fields.number("spawnssofar") >= fields.number("totspawns");
  }

  void ask(Session session, Consumer<Status> answer) {
    PmiSpawn.ask(session, programs, kvs, (status, child) -> answer.accept(status));
  }

  private static Program program(PmiMessage fields) {
    List<String> arguments = new ArrayList<>();
    while (fields.has("argcnt") && arguments.size() < fields.number("argcnt")) {
      arguments.add(fields.text("arg" + (arguments.size() + 1)));
    }
    Map<String, String> info = fields.pairs("info_key_", "info_val_");
    return PmiSpawn.program(fields.text("execname"), arguments, fields.number("nprocs"), info);
  }
}
