package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ProcData;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Answers one get of a reserved key that the job's information may leave out, because the key is
 * large or costs work to find.
 *
 * <p>libpmix does not take a value from the reply. It stores the reply, and looks the key up again.
 * So a host's key must come in the array of that host, and a program's in that of the program.
 * libpmix 5 names the host or the program by a directive, and libpmix 4 and the Java client by the
 * rank. They then look for the key beside the array.
 *
 * <p>Caveat: a get with {@code PMIX_OPTIONAL} never reaches the server. Open MPI asks for most keys
 * in that way, so what it needs belongs in {@code ReservedKeys}.
 */
record OnDemandKeys(
    Session session, PmixRequest.Get get, BiConsumer<Status, List<ProcData>> reply) {
  private enum Subject {
    JOB,
    HOST,
    APP,
    RANK,
    NONE
  }

  static boolean serves(PmixRequest.Get get) {
    return subjectOf(get.key()) != Subject.NONE;
  }

  private static Subject subjectOf(String key) {
    return switch (key) {
      case PMIX_ANL_MAP, PMIX_HWLOC_XML_V2, PMIX_LOCAL_TOPO, PMIX_PSET_NAMES -> Subject.JOB;
      case PMIX_LOCAL_PEERS,
          PMIX_LOCAL_SIZE,
          PMIX_LOCALLDR,
          PMIX_NODE_SIZE,
          PMIX_LOCAL_PROCS,
          PMIX_HOSTNAME_ALIASES,
          PMIX_AVAIL_PHYS_MEMORY ->
          Subject.HOST;
      case PMIX_APP_ARGV, PMIX_WDIR, PMIX_PSET_MEMBERS -> Subject.APP;
      case PMIX_PROC_PID, PMIX_PROCDIR, PMIX_REINCARNATION -> Subject.RANK;
      default -> Subject.NONE;
    };
  }

  void answer() {
    session.withJob(get.owner().job(), status -> reply.accept(status, List.of()), this::answer);
  }

  private void answer(Namespace job) {
    int rank = get.owner().rank();
    if (!job.has(rank) && rank != Proc.ALL && rank != Proc.ANY) {
      notFound();
      return;
    }
    switch (subjectOf(get.key())) {
      case JOB -> ofJob(job);
      case HOST -> hostMeant(job).ifPresentOrElse(host -> ofHost(job, host), this::notFound);
      case APP -> appMeant(job).ifPresentOrElse(app -> ofApp(job, app), this::notFound);
      case RANK -> ofRank(job, rank);
      case NONE -> throw new IllegalStateException("not served on demand: " + get.key());
    }
  }

  private void ofJob(Namespace job) {
    switch (get.key()) {
      // Without this, each MPICH rank asks the Head for the ranks of every host.
      case PMIX_ANL_MAP -> text(PmiKeys.mapping(job.placement(), PmiKeys.MAX_VALUE));
      case PMIX_PSET_NAMES -> {
        int rank = get.owner().rank();
        text(
            job.has(rank)
                ? job.spec().apps().get(job.placement().appOf(rank)).set()
                : ProcessSets.names(job).stream().reduce((all, next) -> all + "," + next));
      }
      default -> {
        if (job.has(get.owner().rank())) {
          notFound();
        } else {
          new HostQueries(session).topology(this::text);
        }
      }
    }
  }

  private void ofHost(Namespace job, int host) {
    Map<String, Value> keys = job.reservedKeys().ofHost(host);
    List<String> aliases = job.reservedKeys().aliasesOf(host);
    if (!aliases.isEmpty()) {
      keys.put(PMIX_HOSTNAME_ALIASES, Value.of(String.join(",", aliases)));
    }
    Consumer<Value> found =
        value -> {
          keys.put(get.key(), value);
          inArray(PMIX_NODE_INFO_ARRAY, keys);
        };
    if (get.key().equals(PMIX_LOCAL_PROCS)) {
      String name = job.placement().hostName(host);
      askHead(HeadRequests.resolve(HeadRequest.Question.FAMILY_ON_HOST, job.name(), name), found);
    } else if (get.key().equals(PMIX_AVAIL_PHYS_MEMORY) && host == job.onHost().host()) {
      session.<OptionalLong>await(
          "for the host's memory",
          session.services()::physicalMemory,
          bytes ->
              bytes.ifPresentOrElse(
                  total -> found.accept(new Value.Int(DataType.UINT64, total)), this::notFound));
    } else {
      inArray(PMIX_NODE_INFO_ARRAY, keys);
    }
  }

  private void ofApp(Namespace job, int app) {
    Map<String, Value> keys = job.reservedKeys().ofApp(app);
    keys.putAll(job.reservedKeys().startOf(app));
    if (get.key().equals(PMIX_PSET_MEMBERS)) {
      Optional<String> set = job.spec().apps().get(app).set();
      set.ifPresent(name -> keys.put(PMIX_PSET_MEMBERS, ProcessSets.members(job, name)));
    } else {
      keys.put(PMIX_APP_ARGV, Value.of(job.reservedKeys().commandLine(app)));
    }
    inArray(PMIX_APP_INFO_ARRAY, keys);
  }

  private void ofRank(Namespace job, int rank) {
    boolean isLocalPeer = job == session.job() && job.has(rank) && job.plan().isHere(rank);
    if (!job.has(rank)) {
      notFound();
    } else if (get.key().equals(PMIX_REINCARNATION)) {
      // A rank is never restarted within its job.
      value(new Value.Int(DataType.UINT32, 0));
    } else if (get.key().equals(PMIX_PROC_PID) && isLocalPeer) {
      OptionalInt pid = session.services().pidOf(rank);
      pid.ifPresentOrElse(number -> value(new Value.Int(DataType.PID, number)), this::notFound);
    } else if (get.key().equals(PMIX_PROC_PID)) {
      askHead(HeadRequests.resolve(PMIX_QUERY_PROC_TABLE, job.name(), ""), this::pids);
    } else if (isLocalPeer) {
      session.<Optional<String>>await(
          "for a rank's directory", made -> session.services().directoryOf(rank, made), this::text);
    } else {
      notFound();
    }
  }

  /** Sends every pid of a process table, so that the client need not ask for each. */
  private void pids(Value table) {
    List<ProcData> all = new ArrayList<>();
    for (Value row : table.asList()) {
      List<Value> fields = ((Value.Struct) row).fields();
      Value pid = fields.get(3);
      if (pid.asInt() > 0) {
        all.add(new ProcData((Proc) fields.getFirst(), Map.of(PMIX_PROC_PID, pid)));
      }
    }
    reply.accept(all.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, all);
  }

  /** The host that a directive names, or else that of the rank, or else the asker's. */
  private OptionalInt hostMeant(Namespace job) {
    Placement placement = job.placement();
    OptionalLong node = get.directives().number(PMIX_NODEID);
    Optional<String> name = get.directives().text(PMIX_HOSTNAME);
    IntStream hosts = IntStream.range(0, placement.hostCount());
    if (node.isPresent()) {
      return hosts.filter(host -> placement.node(host) == node.getAsLong()).findFirst();
    } else if (name.isPresent()) {
      return IntStream.concat(
              hosts.filter(host -> placement.hostName(host).equals(name.get())),
              IntStream.range(0, placement.hostCount())
                  .filter(host -> job.reservedKeys().aliasesOf(host).contains(name.get())))
          .findFirst();
    }
    int rank = get.owner().rank();
    int host = job.has(rank) ? placement.hostOf(rank) : job.onHost().host();
    return host < 0 ? OptionalInt.empty() : OptionalInt.of(host);
  }

  /** The program that a directive names, or else that of the rank, or else the asker's. */
  private OptionalInt appMeant(Namespace job) {
    int rank = get.owner().rank();
    int implied = job.has(rank) ? rank : job == session.job() ? session.rank() : 0;
    long app = get.directives().number(PMIX_APPNUM).orElse(job.placement().appOf(implied));
    return app >= 0 && app < job.placement().appCount()
        ? OptionalInt.of((int) app)
        : OptionalInt.empty();
  }

  private void askHead(HeadRequest question, Consumer<Value> found) {
    session.askHead(
        question,
        answer -> {
          if (answer.status().isSuccess()) {
            found.accept(answer.values().getFirst().value());
          } else {
            reply.accept(answer.status(), List.of());
          }
        });
  }

  private void inArray(String array, Map<String, Value> keys) {
    Value value = keys.get(get.key());
    if (value == null) {
      notFound();
      return;
    }
    Map<String, Value> values = new LinkedHashMap<>(Map.of(array, JobInfo.group(keys)));
    // Beside the array, the key of a named host or program would pass for the asker's own.
    if (List.of(PMIX_HOSTNAME, PMIX_NODEID, PMIX_APPNUM).stream()
        .allMatch(directive -> get.directives().find(directive).isEmpty())) {
      values.put(get.key(), value);
    }
    send(values);
  }

  private void text(Optional<String> text) {
    text.map(Value::of).ifPresentOrElse(this::value, this::notFound);
  }

  private void value(Value value) {
    send(Map.of(get.key(), value));
  }

  private void send(Map<String, Value> values) {
    Proc owner = get.owner().rank() == Proc.ANY ? Proc.all(get.owner().job()) : get.owner();
    reply.accept(Status.SUCCESS, List.of(new ProcData(owner, values)));
  }

  private void notFound() {
    reply.accept(Status.NOT_FOUND, List.of());
  }
}
