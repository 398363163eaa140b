package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDERR;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDERR_CHANNEL;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDIN;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT_CHANNEL;
import static dev.convene.pmix.standard.Standard.PMIX_NOTIFY_COMPLETION;
import static dev.convene.pmix.standard.Standard.PMIX_NOTIFY_JOB_EVENTS;
import static dev.convene.pmix.standard.Standard.PMIX_REQUESTOR_IS_TOOL;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.SpawnedSpecs;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.pmi.SpawnOptionsReader;
import dev.convene.runtime.core.pmi.SpawnReader;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Makes a job's specification from a tool's directives. It adds the forwarding of streams to what
 * {@link SpawnReader} reads for a rank's spawn.
 *
 * @param environment the variables with which the pool was started
 * @param directory the pool's working directory
 */
record ToolSpecs(Platform platform, Head head, Map<String, String> environment, String directory) {
  /** The keys that are honoured for tools alone, so that a tool may mark them as required. */
  private static final Set<String> TOOL_KEYS =
      Set.of(
          PMIX_FWD_STDIN,
          PMIX_FWD_STDOUT,
          PMIX_FWD_STDERR,
          PMIX_NOTIFY_JOB_EVENTS,
          PMIX_NOTIFY_COMPLETION,
          PMIX_REQUESTOR_IS_TOOL);

  /** The output channels that the tool prints. As under PRRTE, it has to turn one off. */
  static int forwarded(PmixRequest.Spawn request) {
    Directives keys = request.directives();
    return (isOff(keys, PMIX_FWD_STDOUT) ? 0 : PMIX_FWD_STDOUT_CHANNEL)
        | (isOff(keys, PMIX_FWD_STDERR) ? 0 : PMIX_FWD_STDERR_CHANNEL);
  }

  /** The job of a command line, under the directives of the tool that has started the command. */
  JobSpec directed(JobSpec spec, Directives directives) throws JobException {
    Set<String> honoured = new HashSet<>(TOOL_KEYS);
    honoured.addAll(SpawnOptionsReader.SUPERVISION_KEYS);
    List<HeadRequest.EnvironmentEdit> edits = SpawnReader.edits(directives, honoured);
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      Environment own = app.environment();
      Environment edited = SpawnedSpecs.edited(own, edits, app.directory());
      apps.add(
          app.environment(new Environment(edited.inherited(), edited.chosen(), own.withheld())));
    }
    return withOptions(spec.apps(apps), SpawnOptionsReader.read(directives));
  }

  /** The job that a tool spawns. {@code asked} is what {@link #read} has made of the request. */
  JobSpec spawned(PmixRequest.Spawn request, HeadRequest.Spawn asked) throws JobException {
    Stdin stdin = stdin(SpawnReader.allKeys(request));
    JobSpec spec = SpawnedSpecs.onPool(specOf(asked), head, platform.host().name());
    return withOptions(spec.streams(spec.streams().stdin(stdin)), asked.options());
  }

  /** PRRTE's prun, which gives a personality, pushes its stdin without asking for a pipe. */
  private static Stdin stdin(Directives keys) throws JobException {
    boolean pushes = keys.isOn(PMIX_FWD_STDIN) || keys.isOn(PMIX_PERSONALITY);
    String target = keys.text(PMIX_STDIN_TGT).orElse(pushes ? "0" : "none");
    return switch (target) {
      case "all" -> Stdin.ALL;
      case "none" -> Stdin.NONE;
      case String rank when Ranges.number(rank) >= 0 -> new Stdin(Ranges.number(rank), false);
      default ->
          throw new JobException(
              "stdin can go to a rank, all or none, not to " + RawText.quoted(target));
    };
  }

  private JobSpec specOf(HeadRequest.Spawn asked) throws JobException {
    Environment variables = Environment.inheriting(environment);
    App model =
        new App(
            List.of("any"),
            OptionalInt.empty(),
            variables,
            directory,
            List.of(),
            List.of(),
            Optional.empty());
    return SpawnedSpecs.like(JobSpec.of("any"), model, asked, OptionalInt.empty(), head);
  }

  /** It reads the hostfiles that the request names, so only a worker may call it. */
  HeadRequest.Spawn read(PmixRequest.Spawn request) throws JobException {
    return SpawnReader.read(
        request, Map.of(), name -> platform.storage().readNamed(name, directory), TOOL_KEYS);
  }

  private static JobSpec withOptions(JobSpec spec, SpawnOptions options) {
    return options.withFeatures(options.timeout().map(spec::timeout).orElse(spec));
  }

  private static boolean isOff(Directives keys, String key) {
    return keys.find(key).isPresent() && !keys.isOn(key);
  }
}
