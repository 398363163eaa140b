package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_DISK_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_ID;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_LOCAL_ONLY;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_NET_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_NODE_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_PROC_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_RESOURCE_RATE;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_DISKS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NETS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NODEIDS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_NODES;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_PIDS;
import static dev.convene.pmix.standard.Standard.PMIX_MONITOR_TARGET_PROCS;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Reads a {@code PMIx_Process_monitor} that asks for the use of resources, and starts it. */
final class ResourceMonitors {
  private static final Map<String, HeadRequest.Sample.Subject> SUBJECTS =
      Map.of(
          PMIX_MONITOR_PROC_RESOURCE_USAGE, HeadRequest.Sample.Subject.RANKS,
          PMIX_MONITOR_NODE_RESOURCE_USAGE, HeadRequest.Sample.Subject.HOSTS,
          PMIX_MONITOR_DISK_RESOURCE_USAGE, HeadRequest.Sample.Subject.DISKS,
          PMIX_MONITOR_NET_RESOURCE_USAGE, HeadRequest.Sample.Subject.INTERFACES);

  private ResourceMonitors() {}

  static boolean serves(PmixRequest.Monitor request) {
    return SUBJECTS.containsKey(request.action().key());
  }

  static void start(
      Session session, PmixRequest.Monitor request, Consumer<HeadRequest.Reply> answer) {
    Directives directives = request.directives();
    if (directives.find(PMIX_MONITOR_TARGET_PIDS).isPresent()) {
      session.notice("cannot monitor resources by pid; name ranks in PMIX_MONITOR_TARGET_PROCS");
      answer.accept(HeadRequest.Reply.of(Status.NOT_SUPPORTED));
      return;
    }
    try {
      long seconds =
          all(directives, PMIX_MONITOR_RESOURCE_RATE, Value.Int.class).stream()
              .mapToLong(Value::asLong)
              .max()
              .orElse(0);
      session
          .monitors()
          .watchResources(
              directives.text(PMIX_MONITOR_ID).orElse(""),
              Duration.ofSeconds(Math.clamp(seconds, 0, Integer.MAX_VALUE)),
              request.code(),
              sample(session, request),
              answer);
    } catch (JobException e) {
      session.notice("cannot monitor resources: " + e.failure().message());
      answer.accept(HeadRequest.Reply.of(Status.BAD_PARAMETER));
    }
  }

  private static HeadRequest.Sample sample(Session session, PmixRequest.Monitor request)
      throws JobException {
    Directives directives = request.directives();
    HeadRequest.Sample.Subject subject = requireNonNull(SUBJECTS.get(request.action().key()));
    List<String> hosts = texts(directives, PMIX_MONITOR_TARGET_NODES);
    List<Integer> nodes =
        all(directives, PMIX_MONITOR_TARGET_NODEIDS, Value.Int.class).stream()
            .map(id -> (int) id.value())
            .toList();
    if (directives.isSet(PMIX_MONITOR_LOCAL_ONLY)) {
      if (!hosts.isEmpty() || !nodes.isEmpty()) {
        throw new JobException("PMIX_MONITOR_LOCAL_ONLY cannot go with a list of hosts");
      }
      nodes = List.of(session.node());
    }
    return new HeadRequest.Sample(
        subject,
        Directives.of(request.action().value()).entries().stream()
            .map(Info::key)
            .distinct()
            .toList(),
        all(directives, PMIX_MONITOR_TARGET_PROCS, Proc.class),
        hosts,
        nodes,
        switch (subject) {
          case DISKS -> texts(directives, PMIX_MONITOR_TARGET_DISKS);
          case INTERFACES -> texts(directives, PMIX_MONITOR_TARGET_NETS);
          case RANKS, HOSTS -> List.of();
        });
  }

  private static List<String> texts(Directives directives, String key) throws JobException {
    return all(directives, key, Value.Text.class).stream().map(Value::asString).toList();
  }

  /** The values under a key, which may come several times, each with one value or an array. */
  private static <T extends Value> List<T> all(Directives directives, String key, Class<T> type)
      throws JobException {
    Set<T> found = new LinkedHashSet<>();
    for (Info info : directives.entries()) {
      if (!info.key().equals(key)) {
        continue;
      }
      for (Value value :
          info.value() instanceof Value.Array array ? array.elements() : List.of(info.value())) {
        if (!type.isInstance(value)) {
          throw new JobException(key + " cannot be a " + value.type());
        }
        found.add(type.cast(value));
      }
    }
    return List.copyOf(found);
  }
}
