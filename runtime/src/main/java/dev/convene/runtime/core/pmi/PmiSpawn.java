package dev.convene.runtime.core.pmi;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Turns a spawn of PMI-1 or PMI-2 into the PMIx request that means the same. */
final class PmiSpawn {
  private PmiSpawn() {}

  /** {@code info} has the keys of the program's {@code MPI_Info}. */
  static Program program(String file, List<String> arguments, int ranks, Map<String, String> info) {
    List<String> command = new ArrayList<>(List.of(file));
    command.addAll(arguments);
    List<Info> keys = new ArrayList<>();
    info.forEach((key, value) -> keys.add(new Info(key, Value.of(value))));
    return new Program(file, command, List.of(), "", ranks, new Directives(keys));
  }

  /** The child finds {@code kvs} in its key-value space. */
  static void ask(
      Session session,
      List<Program> programs,
      Map<String, String> kvs,
      BiConsumer<Status, Optional<Namespace>> answer) {
    SpawnReader.ask(session, new PmixRequest.Spawn(Directives.NONE, programs), kvs, answer);
  }
}
