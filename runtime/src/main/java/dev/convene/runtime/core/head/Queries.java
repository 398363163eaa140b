package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;
import static java.util.stream.Collectors.joining;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers PMIx's queries. Process sets are those of the asker's family; jobs are those of the whole
 * pool.
 */
record Queries(List<RunningJob> jobs, JobFamily family, Proc asker) {
  private static final List<String> KEYS =
      List.of(
          PMIX_QUERY_SUPPORTED_KEYS,
          PMIX_QUERY_NAMESPACES,
          PMIX_QUERY_SPAWN_SUPPORT,
          PMIX_QUERY_NUM_PSETS,
          PMIX_QUERY_PSET_NAMES,
          PMIX_QUERY_PSET_MEMBERSHIP);

  HeadRequest.Reply answer(HeadRequest.Query query) {
    List<Published> values = new ArrayList<>();
    for (HeadRequest.Question question : query.questions()) {
      Value value = answer(question.key(), question.qualifiers());
      if (value != null) {
        values.add(new Published(asker, question.key(), value));
      }
    }
    boolean known =
        query.questions().stream()
            .anyMatch(
                question -> KEYS.contains(question.key()) || !Keys.isReserved(question.key()));
    return new HeadRequest.Reply(
        !values.isEmpty() ? Status.SUCCESS : known ? Status.NOT_FOUND : Status.NOT_SUPPORTED,
        values);
  }

  private @Nullable Value answer(String key, Map<String, String> qualifiers) {
    String job = qualifiers.getOrDefault(PMIX_NSPACE, "");
    List<Message.Launch> meant =
        jobs.stream()
            .map(RunningJob::launch)
            .filter(launch -> job.isEmpty() || launch.name().equals(job))
            .toList();
    return switch (key) {
      case PMIX_QUERY_SUPPORTED_KEYS -> joined(KEYS.stream());
      case PMIX_QUERY_NAMESPACES -> joined(jobs.stream().map(run -> run.launch().name()));
      case PMIX_QUERY_SPAWN_SUPPORT ->
          Value.of(
              "PMIX_HOST,PMIX_HOSTFILE,PMIX_WDIR,PMIX_PREFIX,PMIX_MAPBY,PMIX_RANKBY,PMIX_BINDTO,PMIX_PPR,PMIX_CPU_LIST,PMIX_PSET_NAME");
      case PMIX_QUERY_NUM_PSETS -> new Value.Int(DataType.SIZE, sets().size());
      case PMIX_QUERY_PSET_NAMES -> joined(sets().keySet().stream());
      case PMIX_QUERY_PSET_MEMBERSHIP ->
          Optional.ofNullable(sets().get(qualifiers.getOrDefault(PMIX_PSET_NAME, "")))
              .map(procs -> new Value.Array(DataType.PROC, procs))
              .orElse(null);
      case HeadRequest.Question.HOSTS ->
          meant.isEmpty()
              ? null
              : joined(
                  meant.stream()
                      .flatMap(launch -> launch.placement().hosts().stream())
                      .map(Placement.Stop::name)
                      .distinct());
      case HeadRequest.Question.PEERS ->
          meant.isEmpty() ? null : peers(meant, qualifiers.getOrDefault(PMIX_HOSTNAME, ""));
      default -> null;
    };
  }

  private static Value peers(List<Message.Launch> launches, String host) {
    List<Value> procs = new ArrayList<>();
    for (Message.Launch launch : launches) {
      IntStream.range(0, launch.placement().size())
          .filter(rank -> Hosts.isOwn(host, launch.placement().hostNameOf(rank)))
          .forEach(rank -> procs.add(new Proc(launch.name(), rank)));
    }
    return new Value.Array(DataType.PROC, procs);
  }

  private Map<String, List<Value>> sets() {
    Map<String, List<Value>> sets = new LinkedHashMap<>();
    for (RunningJob run : family.members()) {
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

  private static Value joined(Stream<String> words) {
    return Value.of(words.collect(joining(",")));
  }
}
