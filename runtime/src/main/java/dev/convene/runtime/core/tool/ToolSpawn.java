package dev.convene.runtime.core.tool;

import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.pmi.Cospawn;
import dev.convene.runtime.core.tool.JobWatch.SpawnAnswer;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Starts the job of a tool's spawn, or the two jobs of a {@link Cospawn}. */
record ToolSpawn(ToolServer server, ToolProtocol tool, FileCalls files) {
  void start(PmixRequest.Spawn request, SpawnAnswer answer) {
    Cospawn both = Cospawn.of(request).orElse(null);
    if (both == null) {
      startOne(request, watch -> answer, answer::failed);
    } else {
      startOne(both.main(), watch -> new MainAnswer(this, both, watch, answer), answer::failed);
    }
  }

  private void startOne(
      PmixRequest.Spawn request,
      Function<JobWatch, SpawnAnswer> answerOf,
      Consumer<String> refused) {
    Consumer<HeadRequest.Spawn> submit =
        asked -> {
          try {
            JobSpec spec = server.specs.spawned(request, asked);
            if (tool.isConnected()) {
              JobWatch watch = tool.newWatch();
              watch.spawn(spec, ToolSpecs.forwarded(request), answerOf.apply(watch));
            }
          } catch (JobException e) {
            refused.accept(e.failure().message());
          }
        };
    Consumer<HeadRequest.Spawn> grow =
        asked -> {
          Consumer<Growth> grown =
              growth -> {
                if (growth.failures().isEmpty()) {
                  submit.accept(asked);
                } else {
                  refused.accept(String.join("\n", growth.failures()));
                }
              };
          server.head.members().add(asked.newHosts(), Map.of(), grown);
        };
    files.run(
        "for a spawn",
        () -> server.specs.read(request),
        // The hosts that a spawn names are known only when they are up.
        asked -> server.head.whenReady(_ -> grow.accept(asked)),
        cause -> refused.accept(cause.failure().message()));
  }

  /** Starts the cospawned programs when the main job runs, and cancels it if they cannot start. */
  private record MainAnswer(ToolSpawn spawn, Cospawn both, JobWatch main, SpawnAnswer whole)
      implements SpawnAnswer {
    @Override
    public void started(String job, int size) {
      spawn.start(
          both.beside(job),
          new SpawnAnswer() {
            @Override
            public void started(String others, int count) {
              whole.started(job, size);
            }

            @Override
            public void failed(String reason) {
              main.cancel();
              whole.failed(reason);
            }
          });
    }

    @Override
    public void failed(String reason) {
      whole.failed(reason);
    }
  }
}
