package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.RankServices.TopologyForm;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Hwloc;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Gives a job's ranks on this host the hwloc topology, so that they do not each scan sysfs.
 *
 * <p>Nothing is done until a rank asks, in MPI_Init. The first rank of each program that asks
 * decides the answer for all of them. An empty answer is harmless: the MPI then discovers the
 * topology by itself.
 */
final class SharedTopology {
  /** Fewer ranks discover the topology side by side sooner than they could be given it. */
  private static final int RANKS_WORTH_A_WAIT = 8;

  /** The cache file may be on a hung mount, and a device's driver may hang a discovery. */
  private static final Duration TIME_LIMIT = Duration.ofSeconds(5);

  private final JobOnHost onHost;
  private final Platform platform;
  private final RankLauncher launcher;

  /** By the program's index and the form. */
  private final Map<List<Object>, Answer> answers = new HashMap<>();

  SharedTopology(RankLauncher launcher, Platform platform) {
    this.launcher = launcher;
    onHost = launcher.onHost();
    this.platform = platform;
  }

  void get(RankProcess rank, TopologyForm form, Consumer<Optional<String>> receiver) {
    List<Object> key = List.of(onHost.placement().appOf(rank.number()), form);
    Answer answer = answers.get(key);
    if (answer == null) {
      answer = new Answer(rank, form);
      answers.put(key, answer);
      answer.request();
    }
    if (answer.known) {
      receiver.accept(answer.value);
    } else {
      answer.receivers.add(receiver);
    }
  }

  private final class Answer {
    final RankProcess asker;
    final TopologyForm form;
    final List<Consumer<Optional<String>>> receivers = new ArrayList<>();
    Clock.Timer limit = Clock.Timer.NONE;
    Optional<String> value = Optional.empty();
    boolean known;

    Answer(RankProcess asker, TopologyForm form) {
      this.asker = asker;
      this.form = form;
    }

    void request() {
      limit = platform.clock().after(TIME_LIMIT, () -> complete(Optional.empty()));
      boolean many = onHost.plan().cpus().size() >= RANKS_WORTH_A_WAIT;
      // A large job's hosts would all write their cache files to one shared home at once.
      boolean useCacheFile = launcher.isOnCallersHost();
      var request =
          new Hwloc.Request(
              asker.child.pid(),
              form == TopologyForm.FILE,
              many,
              form == TopologyForm.REQUESTED_TEXT,
              useCacheFile);
      platform.hwloc().export(request, this::exported);
    }

    void exported(Optional<String> xml) {
      if (form != TopologyForm.FILE || xml.isEmpty()) {
        complete(xml);
      } else if (known || !asker.running) {
        // Once the rank has ended, the job's directory may be gone.
        complete(Optional.empty());
      } else {
        String path = launcher.directory() + "/hwloc." + asker.number() + ".xml";
        Workers.Task<Optional<String>> write =
            () -> {
              platform.storage().write(path, false, RawText.encode(xml.get()));
              return Optional.of(path);
            };
        launcher
            .fileCalls()
            .run("to write it", write, this::complete, _ -> complete(Optional.empty()));
      }
    }

    void complete(Optional<String> answer) {
      if (!known) {
        known = true;
        limit.cancel();
        value = answer;
        receivers.forEach(receiver -> receiver.accept(value));
        receivers.clear();
      }
    }
  }
}
