package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTNAME;
import static dev.convene.pmix.standard.Standard.PMIX_NSPACE;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_STATE_CONNECTED;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_STATE_LAUNCH_UNDERWAY;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_STATE_RUNNING;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_STATE_TERMINATED;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_STATE_UNDEF;
import static dev.convene.pmix.standard.Standard.PMIX_PSET_NAME;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_DEBUG_SUPPORT;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_LOCAL_PROC_TABLE;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_NAMESPACES;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_NUM_PSETS;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_PROC_TABLE;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_PSET_MEMBERSHIP;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_PSET_NAMES;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_SPAWN_SUPPORT;
import static dev.convene.pmix.standard.Standard.PMIX_QUERY_SUPPORTED_KEYS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.SpawnKeys;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers the PMIx queries of ranks and tools.
 *
 * @param family that of the rank that asks, which sees its process sets; null for a tool
 * @param node the asker's Node, whose ranks are in the local process table
 */
record Queries(Head head, Proc asker, int node, @Nullable JobFamily family) {
  private static final List<String> RANK_KEYS =
      List.of(
          PMIX_QUERY_SUPPORTED_KEYS,
          PMIX_QUERY_NAMESPACES,
          PMIX_QUERY_SPAWN_SUPPORT,
          PMIX_QUERY_DEBUG_SUPPORT,
          PMIX_QUERY_NUM_PSETS,
          PMIX_QUERY_PSET_NAMES,
          PMIX_QUERY_PSET_MEMBERSHIP);

  /** The keys that ranks and tools alike may ask for, besides their own lists. */
  private static final List<String> COMMON_KEYS =
      List.of(
          PMIX_QUERY_NAMESPACE_INFO,
          PMIX_JOB_SIZE,
          PMIX_QUERY_NUM_GROUPS,
          PMIX_QUERY_GROUP_NAMES,
          PMIX_QUERY_GROUP_MEMBERSHIP);

  private static final List<String> TOOL_KEYS =
      List.of(PMIX_QUERY_NAMESPACES, PMIX_QUERY_SPAWN_SUPPORT, PMIX_QUERY_DEBUG_SUPPORT);

  /** A rank gets a process table only if it asks for nothing else. */
  static void answerRank(
      Head head,
      PublishedNames.Requester rank,
      HeadRequest.Query query,
      Consumer<HeadRequest.Reply> done) {
    boolean single = query.questions().size() == 1;
    try {
      new Queries(head, rank.proc(), rank.node(), rank.family())
          .answer(
              query,
              key -> RANK_KEYS.contains(key) || !Keys.isReserved(key) || (single && isTable(key)),
              done);
    } catch (JobException noSuchJob) {
      done.accept(HeadRequest.Reply.of(Status.NOT_FOUND));
    }
  }

  static void answerTool(
      Head head, Proc tool, HeadRequest.Query query, Consumer<HeadRequest.Reply> done)
      throws JobException {
    new Queries(head, tool, Tree.ROOT, null)
        .answer(query, key -> TOOL_KEYS.contains(key) || isTable(key), done);
  }

  /** Leaves out the keys that are not supported. For a process table it asks the Nodes first. */
  private void answer(
      HeadRequest.Query query, Predicate<String> supported, Consumer<HeadRequest.Reply> done)
      throws JobException {
    List<HeadRequest.Question> questions =
        query.questions().stream()
            .filter(each -> COMMON_KEYS.contains(each.key()) || supported.test(each.key()))
            .toList();
    List<Proc> names =
        questions.stream()
            .filter(each -> isTable(each.key()))
            .map(each -> Proc.all(each.qualifier(PMIX_NSPACE)))
            .distinct()
            .toList();
    List<Target> targets = Target.of(head, names);
    Map<String, Table> tables = new HashMap<>();
    Countdown unanswered =
        new Countdown(targets.size(), () -> done.accept(reply(questions, tables)));
    for (Target target : targets) {
      head.inspector(target.job().job())
          .send(
              new InspectRequest.States(),
              inspection -> {
                tables.put(target.job().name(), new Table(target.job(), inspection.ranks()));
                unanswered.tick();
              });
    }
  }

  private HeadRequest.Reply reply(List<HeadRequest.Question> questions, Map<String, Table> tables) {
    List<Published> values = new ArrayList<>();
    for (HeadRequest.Question question : questions) {
      Value value = valueOf(question, tables);
      if (value != null) {
        values.add(new Published(asker, question.key(), value));
      }
    }
    Status failure = questions.isEmpty() ? Status.NOT_SUPPORTED : Status.NOT_FOUND;
    return new HeadRequest.Reply(values.isEmpty() ? failure : Status.SUCCESS, values);
  }

  private @Nullable Value valueOf(HeadRequest.Question question, Map<String, Table> tables) {
    String job = question.qualifier(PMIX_NSPACE);
    List<Message.Launch> meant =
        head.launched().stream().filter(each -> job.isEmpty() || each.name().equals(job)).toList();
    return switch (question.key()) {
      case PMIX_QUERY_SUPPORTED_KEYS ->
          joined(
              Stream.of(RANK_KEYS, COMMON_KEYS, HeadRequest.Question.OF_HOST)
                  .flatMap(List::stream));
      case PMIX_QUERY_NAMESPACES -> joined(head.launched().stream().map(Message.Launch::name));
      case PMIX_QUERY_SPAWN_SUPPORT -> joined(SpawnKeys.GENERAL.stream());
      case PMIX_QUERY_DEBUG_SUPPORT -> joined(SpawnKeys.DEBUG.stream());
      case PMIX_QUERY_PROC_TABLE -> requireNonNull(tables.get(job)).of(any -> true);
      case PMIX_QUERY_LOCAL_PROC_TABLE -> requireNonNull(tables.get(job)).of(each -> each == node);
      case PMIX_QUERY_NUM_PSETS -> new Value.Int(DataType.SIZE, sets().size());
      case PMIX_QUERY_PSET_NAMES -> joined(sets().keySet().stream());
      case PMIX_QUERY_PSET_MEMBERSHIP ->
          Optional.ofNullable(sets().get(question.qualifier(PMIX_PSET_NAME)))
              .map(procs -> new Value.Array(DataType.PROC, procs))
              .orElse(null);
      case PMIX_QUERY_NAMESPACE_INFO -> meant.isEmpty() ? null : NamespaceInfo.of(meant);
      case PMIX_JOB_SIZE ->
          head.job(job.isEmpty() ? asker.job() : job)
              .map(run -> new Value.Int(DataType.UINT32, run.launch().placement().size()))
              .orElse(null);
      case PMIX_QUERY_NUM_GROUPS -> new Value.Int(DataType.SIZE, groups().count());
      case PMIX_QUERY_GROUP_NAMES -> joined(groups().map(HeadRequest.ListGroup::name));
      case PMIX_QUERY_GROUP_MEMBERSHIP -> members(question.qualifier(PMIX_GROUP_ID));
      case HeadRequest.Question.FAMILY_ON_HOST ->
          peers(
              visibleJobs().filter(RunningJob::isRunning).map(RunningJob::launch).toList(),
              question.qualifier(PMIX_HOSTNAME));
      case HeadRequest.Question.HOSTS ->
          meant.isEmpty()
              ? null
              : joined(
                  meant.stream()
                      .flatMap(launch -> launch.placement().hosts().stream())
                      .map(Placement.Stop::name)
                      .distinct());
      case HeadRequest.Question.PEERS ->
          meant.isEmpty() ? null : peers(meant, question.qualifier(PMIX_HOSTNAME));
      default -> null;
    };
  }

  private static Value peers(List<Message.Launch> launches, String host) {
    List<Value> procs = new ArrayList<>();
    for (Message.Launch launch : launches) {
      Placement placement = launch.placement();
      IntStream.range(0, placement.hostCount())
          .filter(index -> Hosts.isOwn(host, placement.hostName(index)))
          .flatMap(index -> IntStream.of(placement.ranksOn(index)))
          .forEach(rank -> procs.add(new Proc(launch.name(), rank)));
    }
    return new Value.Array(DataType.PROC, procs);
  }

  /** A rank's family, or for a tool all jobs. */
  private Stream<RunningJob> visibleJobs() {
    return family == null ? head.jobs() : family.members().stream();
  }

  private Stream<HeadRequest.ListGroup> groups() {
    return visibleJobs().flatMap(run -> run.groups().all());
  }

  /** Groups with no common member may have one name. The asker's own then comes first. */
  private @Nullable Value members(String name) {
    return groups()
        .filter(group -> group.name().equals(name))
        .map(HeadRequest.ListGroup::members)
        .min(Comparator.comparing(members -> !members.contains(asker)))
        .map(members -> new Value.Array(DataType.PROC, List.<Value>copyOf(members)))
        .orElse(null);
  }

  private Map<String, List<Value>> sets() {
    Map<String, List<Value>> sets = new LinkedHashMap<>();
    for (RunningJob run : requireNonNull(family).members()) {
      Message.Launch launch = run.launch();
      for (int rank = 0; rank < launch.placement().size(); rank++) {
        Proc proc = new Proc(launch.name(), rank);
        launch
            .spec()
            .apps()
            .get(launch.placement().appOf(rank))
            .set()
            .ifPresent(name -> sets.computeIfAbsent(name, key -> new ArrayList<>()).add(proc));
      }
    }
    return sets;
  }

  private static boolean isTable(String key) {
    return key.equals(PMIX_QUERY_PROC_TABLE) || key.equals(PMIX_QUERY_LOCAL_PROC_TABLE);
  }

  private static Value joined(Stream<String> words) {
    return Value.of(words.collect(joining(",")));
  }

  /** A job's process table. */
  private record Table(Message.Launch job, List<Inspection.Rank> ranks) {
    /** The rows of the ranks on these Nodes. */
    Value of(IntPredicate nodes) {
      return new Value.Array(
          DataType.PROC_INFO,
          ranks.stream()
              .filter(rank -> nodes.test(job.placement().nodeOf(rank.rank())))
              .map(this::row)
              .toList());
    }

    /** A debugger opens this file, and may run in another directory. */
    private static String executable(App app) {
      String name = app.command().getFirst();
      return name.indexOf('/') > 0 ? app.directory() + "/" + name.replaceFirst("^\\./", "") : name;
    }

    private Value row(Inspection.Rank rank) {
      int state =
          switch (rank.state()) {
            case PENDING -> PMIX_PROC_STATE_LAUNCH_UNDERWAY;
            case UNKNOWN -> PMIX_PROC_STATE_UNDEF;
            case HELD, STARTED, FINALIZED, STOPPED -> PMIX_PROC_STATE_RUNNING;
            case JOINED -> PMIX_PROC_STATE_CONNECTED;
            case ENDED -> PMIX_PROC_STATE_TERMINATED;
          };
      App app = job.spec().apps().get(job.placement().appOf(rank.rank()));
      return new Value.Struct(
          DataType.PROC_INFO,
          List.of(
              new Proc(job.name(), rank.rank()),
              Value.of(rank.host()),
              Value.of(executable(app)),
              new Value.Int(DataType.PID, rank.pid()),
              new Value.Int(DataType.PROC_STATE, state)));
    }
  }
}
