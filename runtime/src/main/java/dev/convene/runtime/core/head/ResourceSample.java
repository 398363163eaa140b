package dev.convene.runtime.core.head;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers one request of a rank's resource monitor, from the samples that {@code top} shows. A rank
 * may sample its family, and the job that it debugs.
 */
final class ResourceSample {
  private static final int MAX_ENTRIES = 4096;

  private final RunningJob asker;
  private final int askingRank;
  private final HeadRequest.Sample request;
  private final Consumer<HeadRequest.Reply> answer;
  private final List<Published> entries = new ArrayList<>();

  /** The hosts that have their entries. Jobs can share a host. */
  private final Set<Integer> listedNodes = new HashSet<>();

  private final Set<String> foundDevices = new HashSet<>();
  private @Nullable String silentHost;

  ResourceSample(
      RunningJob asker,
      int askingRank,
      HeadRequest.Sample request,
      Consumer<HeadRequest.Reply> answer) {
    this.asker = asker;
    this.askingRank = askingRank;
    this.request = request;
    this.answer = answer;
  }

  void take(Head head) {
    for (String field : request.fields()) {
      if (!ResourceEntries.fieldsOf(request.subject()).contains(field)) {
        refuse(Status.NOT_SUPPORTED, RawText.quoted(field) + " is not sampled");
        return;
      }
    }
    Map<RunningJob, BitSet> targets;
    try {
      targets = targets(head);
      checkHosts(targets.keySet());
    } catch (JobException e) {
      refuse(Status.NOT_FOUND, e.failure().message());
      return;
    }
    for (RunningJob job : targets.keySet()) {
      if (!asker.mayWatch(job)) {
        refuse(Status.NO_PERMISSION, "job " + job.id() + " is not of its family");
        return;
      }
    }
    Countdown sampled = new Countdown(targets.size(), this::finish);
    targets.forEach(
        (job, ranks) ->
            job.inspector()
                .send(
                    new InspectRequest.Samples(),
                    inspection -> {
                      add(job.launch(), ranks, inspection);
                      sampled.tick();
                    }));
  }

  private Map<RunningJob, BitSet> targets(Head head) throws JobException {
    List<Proc> procs =
        request.procs().isEmpty()
            ? asker.family().members().stream().map(job -> Proc.all(job.launch().name())).toList()
            : request.procs();
    Map<RunningJob, BitSet> targets = new LinkedHashMap<>();
    for (Target target : Target.of(head, procs)) {
      RunningJob job = head.job(target.job().name()).orElseThrow();
      target.ranks().addTo(targets.computeIfAbsent(job, _ -> new BitSet()));
    }
    return targets;
  }

  private void checkHosts(Set<RunningJob> jobs) throws JobException {
    Set<String> names = new LinkedHashSet<>(request.hosts());
    Set<Integer> nodes = new LinkedHashSet<>(request.nodes());
    for (RunningJob job : jobs) {
      for (Placement.Stop host : job.launch().placement().hosts()) {
        names.remove(host.name());
        nodes.remove(host.node());
      }
    }
    if (!names.isEmpty()) {
      throw new JobException("none of the jobs runs on " + RawText.quoted(names.iterator().next()));
    } else if (!nodes.isEmpty()) {
      throw new JobException("none of the jobs runs on the host of id " + nodes.iterator().next());
    }
  }

  private void add(Message.Launch job, BitSet ranks, Inspection inspection) {
    for (Inspection.Rank rank : inspection.ranks()) {
      String host = job.placement().hostNameOf(rank.rank());
      int node = job.placement().nodeOf(rank.rank());
      if (!ranks.get(rank.rank()) || !isSelected(host, node) || entries.size() > MAX_ENTRIES) {
        continue;
      }
      Proc proc = new Proc(job.name(), rank.rank());
      ResourceEntries format = new ResourceEntries(request.fields(), host, node);
      NodeStats stats = inspection.hosts().get(rank.host());
      if (stats == null) {
        silentHost = host;
      } else if (request.subject() == HeadRequest.Sample.Subject.RANKS) {
        rank.sample().ifPresent(sample -> add(proc, format.rank(proc, sample)));
      } else if (listedNodes.add(node)) {
        addHost(proc, format, stats);
      }
    }
  }

  private void addHost(Proc owner, ResourceEntries format, NodeStats stats) {
    if (request.subject() == HeadRequest.Sample.Subject.HOSTS) {
      add(owner, format.host(stats));
    } else if (request.subject() == HeadRequest.Sample.Subject.DISKS) {
      for (NodeStats.Disk disk : stats.disks()) {
        addDevice(owner, String.valueOf(disk.name()), format.disk(disk, stats.sampleTime()));
      }
    } else {
      for (NodeStats.Interface each : stats.interfaces()) {
        addDevice(owner, String.valueOf(each.name()), format.network(each, stats.sampleTime()));
      }
    }
  }

  private void addDevice(Proc owner, String name, Info entry) {
    if (request.devices().isEmpty() || request.devices().contains(name)) {
      foundDevices.add(name);
      add(owner, entry);
    }
  }

  private void add(Proc owner, Info entry) {
    entries.add(new Published(owner, entry.key(), entry.value()));
  }

  private boolean isSelected(String host, int node) {
    return (request.hosts().isEmpty() && request.nodes().isEmpty())
        || request.hosts().contains(host)
        || request.nodes().contains(node);
  }

  /** The answer is empty only for hosts that have no disk or interface. */
  private void finish() {
    Optional<String> absent =
        request.devices().stream().filter(name -> !foundDevices.contains(name)).findFirst();
    if (silentHost != null) {
      refuse(Status.UNREACHABLE, silentHost + " gives no sample");
    } else if (entries.size() > MAX_ENTRIES) {
      refuse(
          Status.OUT_OF_RESOURCE,
          "a sample can have at most " + MAX_ENTRIES + " entries; name fewer targets");
    } else if (entries.isEmpty() && listedNodes.isEmpty()) {
      refuse(Status.NOT_FOUND, "none of the ranks is running");
    } else if (absent.isPresent()) {
      refuse(Status.NOT_FOUND, "no host has used a device " + RawText.quoted(absent.get()));
    } else {
      answer.accept(new HeadRequest.Reply(Status.SUCCESS, entries));
    }
  }

  private void refuse(Status status, String reason) {
    if (asker.isRunning() && !asker.family().isEnding()) {
      asker
          .family()
          .observer()
          .notice("rank " + askingRank + " cannot monitor resources: " + reason);
    }
    answer.accept(HeadRequest.Reply.of(status));
  }
}
