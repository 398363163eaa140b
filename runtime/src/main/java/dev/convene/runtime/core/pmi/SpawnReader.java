package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_ADD_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_ADD_HOST;
import static dev.convene.pmix.standard.Standard.PMIX_ADD_HOSTFILE;
import static dev.convene.pmix.standard.Standard.PMIX_APPEND_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_BINDTO;
import static dev.convene.pmix.standard.Standard.PMIX_CPU_LIST;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_DAEMONS;
import static dev.convene.pmix.standard.Standard.PMIX_HOST;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTFILE;
import static dev.convene.pmix.standard.Standard.PMIX_INFO_REQD;
import static dev.convene.pmix.standard.Standard.PMIX_MAPBY;
import static dev.convene.pmix.standard.Standard.PMIX_NO_OVERSUBSCRIBE;
import static dev.convene.pmix.standard.Standard.PMIX_PPR;
import static dev.convene.pmix.standard.Standard.PMIX_PREFIX;
import static dev.convene.pmix.standard.Standard.PMIX_PREPEND_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_PSET_NAME;
import static dev.convene.pmix.standard.Standard.PMIX_RANKBY;
import static dev.convene.pmix.standard.Standard.PMIX_SET_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_UNSET_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_WDIR;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.HeadRequest.EnvironmentEdit;
import dev.convene.runtime.core.message.HeadRequest.EnvironmentEdit.Kind;
import dev.convene.runtime.core.message.SpawnKeys;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Hostfile;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Reads the keys of a spawn into one request to the Head. A key has its PMIx name, and often the
 * name by which MPI_Comm_spawn passes it.
 */
public final class SpawnReader {
  private static final Map<String, Kind> EDITS =
      Map.of(
          PMIX_SET_ENVAR,
          Kind.SET,
          PMIX_ADD_ENVAR,
          Kind.ADD,
          PMIX_UNSET_ENVAR,
          Kind.UNSET,
          PMIX_PREPEND_ENVAR,
          Kind.PREPEND,
          PMIX_APPEND_ENVAR,
          Kind.APPEND);

  private static final Set<String> ADDING =
      Set.of(PMIX_ADD_HOST, "add-host", PMIX_ADD_HOSTFILE, "add-hostfile");

  private final TextFile.Reader files;
  private final Set<String> honoured;
  private final List<HeadRequest.Program> programs = new ArrayList<>();
  private final Map<String, String> layout = new LinkedHashMap<>();

  private final Map<String, HostEntry> newHosts = new LinkedHashMap<>();

  private SpawnReader(TextFile.Reader files, Set<String> honoured) {
    this.files = files;
    this.honoured = honoured;
  }

  /**
   * Reads a spawn. The caller has {@code honoured} some keys itself, so those may be marked as
   * required.
   */
  public static HeadRequest.Spawn read(
      PmixRequest.Spawn request,
      Map<String, String> kvs,
      TextFile.Reader files,
      Set<String> honoured)
      throws JobException {
    Set<String> known = new HashSet<>(honoured);
    known.addAll(SpawnKeys.GENERAL);
    known.addAll(SpawnKeys.DEBUG);
    // A value of the wrong type is not honoured.
    known.removeAll(EDITS.keySet());
    SpawnReader reader = new SpawnReader(files, known);
    for (Program program : request.programs()) {
      reader.add(program, request.directives());
    }
    return new HeadRequest.Spawn(
        reader.programs,
        reader.layout,
        kvs,
        SpawnOptionsReader.read(allKeys(request)),
        List.copyOf(reader.newHosts.values()));
  }

  /** The keys of a spawn and of its programs. Callers give those for the whole job with either. */
  public static Directives allKeys(PmixRequest.Spawn request) {
    List<Info> entries = new ArrayList<>(request.directives().entries());
    request.programs().forEach(program -> entries.addAll(program.directives().entries()));
    return new Directives(entries);
  }

  /** The changes to the environment among these keys. No file is read for them. */
  public static List<EnvironmentEdit> edits(Directives keys, Set<String> honoured)
      throws JobException {
    List<Info> entries = new ArrayList<>(keys.entries());
    entries.removeIf(info -> info.key().equals(PMIX_HOSTFILE) || info.key().equals("hostfile"));
    for (Info info : entries) {
      if (ADDING.contains(info.key().replace('_', '-'))) {
        throw new JobException(
            "the key " + info.key() + " is only for a spawn; name the job's hosts with -H");
      }
    }
    SpawnReader reader = new SpawnReader(name -> new byte[0], honoured);
    reader.add(
        new Program("", List.of(), List.of(), "", 1, Directives.NONE), new Directives(entries));
    return reader.programs.getFirst().edits();
  }

  /** Asks the Head for a rank's spawn. The answer has a status, and the new job after a success. */
  static void ask(
      Session session,
      PmixRequest.Spawn request,
      Map<String, String> kvs,
      BiConsumer<Status, Optional<Namespace>> answer) {
    Cospawn both = Cospawn.of(request).orElse(null);
    if (both == null) {
      askForOne(session, request, kvs, answer);
      return;
    }
    askForOne(
        session,
        both.main(),
        kvs,
        (status, main) ->
            main.ifPresentOrElse(
                job -> askForOthers(session, both, job, answer),
                () -> answer.accept(status, main)));
  }

  /** Starts the cospawned programs. If they cannot start, the main job is killed. */
  private static void askForOthers(
      Session session,
      Cospawn both,
      Namespace main,
      BiConsumer<Status, Optional<Namespace>> answer) {
    askForOne(
        session,
        both.beside(main.name()),
        Map.of(),
        (status, others) -> {
          if (status.isSuccess()) {
            answer.accept(status, Optional.of(main));
          } else {
            HeadRequest kill = new HeadRequest.Kill(List.of(Proc.all(main.name())), Signal.KILL);
            session.askHead(kill, killed -> answer.accept(status, Optional.empty()));
          }
        });
  }

  private static void askForOne(
      Session session,
      PmixRequest.Spawn request,
      Map<String, String> kvs,
      BiConsumer<Status, Optional<Namespace>> answer) {
    session.read(
        files -> read(request, kvs, files, Set.of()),
        spawn -> ask(session, spawn, answer),
        cause -> {
          session.notice("cannot spawn: " + cause.getMessage());
          answer.accept(Status.NOT_SUPPORTED, Optional.empty());
        });
  }

  private static void ask(
      Session session, HeadRequest.Spawn spawn, BiConsumer<Status, Optional<Namespace>> answer) {
    session.askHead(
        spawn,
        reply ->
            answer.accept(
                reply.status(),
                reply.values().stream()
                    .findFirst()
                    .flatMap(child -> session.job().otherJob(child.name()))));
  }

  /** A program's own keys override those of the whole spawn. */
  private void add(Program program, Directives shared) throws JobException {
    List<String> command =
        new ArrayList<>(program.arguments().isEmpty() ? List.of("") : program.arguments());
    command.set(0, program.command().isEmpty() ? command.getFirst() : program.command());
    List<EnvironmentEdit> edits = new ArrayList<>();
    program.environment().forEach(assignment -> assign(assignment, edits));
    String directory = program.directory();
    List<String> searchPath = List.of();
    List<HostEntry> hosts = List.of();
    List<HostEntry> added = new ArrayList<>();
    Optional<String> set = Optional.empty();

    List<Info> keys = new ArrayList<>(shared.entries());
    keys.addAll(program.directives().entries());
    for (Info info : keys) {
      String text = info.value() instanceof Value.Text value ? value.asString() : "";
      switch (info.key().replace('_', '-')) {
        case PMIX_HOST, "host", "hosts" -> hosts = Hostfile.list(text);
        case PMIX_HOSTFILE, "hostfile" -> hosts = Hostfile.read(files.text(text));
        case PMIX_WDIR, "wdir" -> directory = text;
        case PMIX_PREFIX, "path" -> searchPath = List.of(text.split(":", -1));
        case PMIX_PSET_NAME, "pset" -> set = Optional.of(text);
        case "env" -> text.lines().forEach(assignment -> assign(assignment, edits));
        case PMIX_MAPBY, "map-by" -> layout.put("map-by", text);
        case PMIX_PPR, "ppr" -> layout.put("map-by", "ppr:" + text);
        case PMIX_RANKBY, "rank-by" -> layout.put("rank-by", text);
        case PMIX_BINDTO, "bind-to" -> layout.put("bind-to", text);
        case PMIX_CPU_LIST, "cpu-set" -> layout.put("cpu-set", text);
        case PMIX_NO_OVERSUBSCRIBE, "no-oversubscribe" ->
            layout.put("no-oversubscribe", String.valueOf(!info.value().equals(Value.of(false))));
        case PMIX_ADD_HOST, "add-host" -> added.addAll(Hostfile.list(text));
        case PMIX_ADD_HOSTFILE, "add-hostfile" -> added.addAll(Hostfile.read(files.text(text)));
        default -> other(info, edits);
      }
    }
    if (new Directives(keys).isOn(PMIX_DEBUGGER_DAEMONS)) {
      // The Head fills in the target's name. It stays empty for daemons in the job that they debug.
      edits.add(new EnvironmentEdit(Kind.SET, Feature.DEBUG_TARGET, "", ""));
    }
    // Keys that all programs share must not add a host's slots once for each.
    Hosts.merged(added).forEach(host -> newHosts.putIfAbsent(host.name(), host));
    // As in Open MPI, a program runs on the hosts that it adds.
    hosts = hosts.isEmpty() ? added : hosts;
    programs.add(
        new HeadRequest.Program(
            command, program.ranks(), edits, directory, searchPath, hosts, set));
  }

  private void other(Info info, List<EnvironmentEdit> edits) throws JobException {
    Kind kind = EDITS.get(info.key());
    if (kind != null
        && info.value() instanceof Value.Struct(DataType type, List<Value> fields)
        && type == DataType.ENVAR) {
      int separator = fields.get(2).asInt();
      edits.add(
          new EnvironmentEdit(
              kind,
              fields.get(0).asString(),
              fields.get(1).asString(),
              separator == 0 ? ":" : Character.toString(separator)));
    } else if (kind == Kind.UNSET && info.value() instanceof Value.Text name) {
      edits.add(new EnvironmentEdit(kind, name.asString(), "", ""));
    } else if ((info.flags() & PMIX_INFO_REQD) != 0 && !honoured.contains(info.key())) {
      throw new JobException(
          "the key " + RawText.quoted(info.key()) + " is marked as required, and is not supported");
    }
  }

  private static void assign(String assignment, List<EnvironmentEdit> edits) {
    String[] pair = assignment.split("=", 2);
    if (pair.length == 2) {
      edits.add(new EnvironmentEdit(Kind.SET, pair[0], pair[1], ""));
    }
  }
}
