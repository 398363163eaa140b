package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Request;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Hostfile;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Reads the keys of a spawn, which PMIx and PMI spell differently, into one plea. */
public final class SpawnReader {
  /** PMIx's keys, and what MPI's users call the same. */
  private static final Map<String, String> NAMES =
      Map.ofEntries(
          Map.entry(PMIX_HOST, "host"),
          Map.entry("hosts", "host"),
          Map.entry(PMIX_HOSTFILE, "hostfile"),
          Map.entry(PMIX_WDIR, "wdir"),
          Map.entry(PMIX_PREFIX, "path"),
          Map.entry(PMIX_PSET_NAME, "pset"),
          Map.entry(PMIX_ADD_HOST, "add-host"),
          Map.entry(PMIX_ADD_HOSTFILE, "add-hostfile"),
          Map.entry(PMIX_MAPBY, "map-by"),
          Map.entry(PMIX_RANKBY, "rank-by"),
          Map.entry(PMIX_BINDTO, "bind-to"),
          Map.entry(PMIX_PPR, "ppr"),
          Map.entry(PMIX_CPU_LIST, "cpu-set"),
          Map.entry(PMIX_NO_OVERSUBSCRIBE, "no-oversubscribe"));

  private static final Map<String, HeadRequest.EnvironmentEdit.Kind> EDITS =
      Map.of(
          PMIX_SET_ENVAR,
          HeadRequest.EnvironmentEdit.Kind.SET,
          PMIX_ADD_ENVAR,
          HeadRequest.EnvironmentEdit.Kind.ADD,
          PMIX_UNSET_ENVAR,
          HeadRequest.EnvironmentEdit.Kind.UNSET,
          PMIX_PREPEND_ENVAR,
          HeadRequest.EnvironmentEdit.Kind.PREPEND,
          PMIX_APPEND_ENVAR,
          HeadRequest.EnvironmentEdit.Kind.APPEND);

  private final TextFile.Reader files;
  private final Set<String> honoured;
  private final List<HeadRequest.Program> programs = new ArrayList<>();
  private final Map<String, String> layout = new LinkedHashMap<>();

  private SpawnReader(TextFile.Reader files, Set<String> honoured) {
    this.files = files;
    this.honoured = honoured;
  }

  /**
   * Reads a spawn. The caller has {@code honoured} some keys itself, so those may be marked as
   * required.
   */
  public static HeadRequest.Spawn read(
      Request.Spawn request, Map<String, String> board, TextFile.Reader files, Set<String> honoured)
      throws JobException {
    SpawnReader reader = new SpawnReader(files, honoured);
    for (Program program : request.programs()) {
      reader.add(program, request.directives());
    }
    return new HeadRequest.Spawn(reader.programs, reader.layout, board);
  }

  /** Asks for the spawn, and answers with the new job or with why there is none. */
  static void ask(
      Session session,
      Request.Spawn request,
      Map<String, String> board,
      BiConsumer<Status, Optional<Namespace>> answer) {
    HeadRequest.Spawn plea;
    try {
      plea = read(request, board, session.files(), Set.of());
    } catch (JobException e) {
      session.notice("cannot spawn: " + e.getMessage());
      answer.accept(Status.NOT_SUPPORTED, Optional.empty());
      return;
    }
    session.askHead(
        plea,
        reply ->
            answer.accept(
                reply.status(),
                reply.values().stream()
                    .findFirst()
                    .flatMap(child -> session.job().otherJob(child.name()))));
  }

  /** A program's own keys outrank those of the whole spawn. */
  private void add(Program program, Directives shared) throws JobException {
    List<String> command =
        new ArrayList<>(program.arguments().isEmpty() ? List.of("") : program.arguments());
    command.set(0, program.command().isEmpty() ? command.getFirst() : program.command());
    List<HeadRequest.EnvironmentEdit> edits = new ArrayList<>();
    program.environment().forEach(assignment -> assign(assignment, edits));
    String directory = program.directory();
    List<String> searchPath = List.of();
    List<HostEntry> hosts = List.of();
    Optional<String> set = Optional.empty();

    for (Info info :
        Stream.concat(shared.entries().stream(), program.directives().entries().stream())
            .toList()) {
      String key = NAMES.getOrDefault(info.key(), info.key().replace('_', '-'));
      String text = info.value() instanceof Value.Text value ? value.asString() : "";
      switch (key) {
        case "host" -> hosts = Hostfile.list(text);
        case "hostfile" -> hosts = Hostfile.read(files.text(text));
        case "wdir" -> directory = text;
        case "path" -> searchPath = List.of(text.split(":", -1));
        case "pset" -> set = Optional.of(text);
        case "env" -> text.lines().forEach(assignment -> assign(assignment, edits));
        case "map-by", "rank-by", "bind-to", "cpu-set" -> layout.put(key, text);
        case "ppr" -> layout.put("map-by", "ppr:" + text);
        case "no-oversubscribe" ->
            layout.put(key, String.valueOf(!info.value().equals(Value.of(false))));
        case "add-host", "add-hostfile" ->
            throw new JobException(
                "the key "
                    + key
                    + " is not supported, since a pool does not grow; start Convene with all hosts");
        default -> other(info, edits);
      }
    }
    programs.add(
        new HeadRequest.Program(
            command, program.ranks(), edits, directory, searchPath, hosts, set));
  }

  private void other(Info info, List<HeadRequest.EnvironmentEdit> edits) throws JobException {
    HeadRequest.EnvironmentEdit.Kind kind = EDITS.get(info.key());
    if (kind != null
        && info.value() instanceof Value.Struct(DataType type, List<Value> fields)
        && type == DataType.ENVAR) {
      int separator = fields.get(2).asInt();
      edits.add(
          new HeadRequest.EnvironmentEdit(
              kind,
              fields.get(0).asString(),
              fields.get(1).asString(),
              separator == 0 ? ":" : Character.toString(separator)));
    } else if (kind == HeadRequest.EnvironmentEdit.Kind.UNSET
        && info.value() instanceof Value.Text name) {
      edits.add(new HeadRequest.EnvironmentEdit(kind, name.asString(), "", ""));
    } else if ((info.flags() & PMIX_INFO_REQD) != 0 && !honoured.contains(info.key())) {
      throw new JobException(
          "the key " + RawText.quoted(info.key()) + " is marked as required, and is not supported");
    }
  }

  private static void assign(String assignment, List<HeadRequest.EnvironmentEdit> edits) {
    String[] pair = assignment.split("=", 2);
    if (pair.length == 2) {
      edits.add(
          new HeadRequest.EnvironmentEdit(
              HeadRequest.EnvironmentEdit.Kind.SET, pair[0], pair[1], ""));
    }
  }
}
