package dev.convene.fuzz;

import dev.convene.cli.batch.BatchFiles;
import dev.convene.cli.batch.SlurmTimes;
import dev.convene.cli.batch.Sweeps;
import dev.convene.cli.doctor.FindingLines;
import dev.convene.cli.format.EventLogs;
import dev.convene.cli.jobs.SqueueLines;
import dev.convene.cli.serve.ServeRequests;
import dev.convene.pmix.Exports;
import dev.convene.pmix.wire.PmixMessages;
import dev.convene.runtime.client.batch.BatchLogs;
import dev.convene.runtime.core.node.CgroupFiles;
import dev.convene.runtime.core.node.StderrEnds;
import dev.convene.runtime.launch.link.StageFrames;
import dev.convene.runtime.launch.starter.SlurmGres;
import dev.convene.runtime.os.ElfFiles;
import dev.convene.runtime.os.probe.CrashLines;
import dev.convene.runtime.os.probe.ProbeOutput;
import dev.convene.runtime.plan.ParameterFiles;
import dev.convene.trace.source.SiteLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The list of all fuzz targets. */
enum NamedTarget {
  PMIX_REQUESTS(PmixRequests::new),
  PMIX_TOOL_REQUESTS(PmixToolRequests::new),
  PARENT_TOOLS(ParentTools::new),
  PMIX_MESSAGES(PmixMessages::new),
  PMI(PmiRequests::new),
  EXPORTS(Exports::new),
  BUFFERS(Buffers::new),
  LINKS(Links::new),
  COMMAND_LINES(CommandLines::options),
  HOST_FILES(CommandLines::files),
  OPTION_FILES(CommandLines::optionFiles),
  HARDWARE_FILES(HardwareFiles::new),
  BATCH_FILES(BatchFiles::new),
  SWEEP_VALUES(Sweeps::values),
  SWEEP_TABLES(Sweeps::tables),
  BATCH_LOGS(BatchLogs::new),
  SERVE_REQUESTS(ServeRequests::new),
  STAGE_FRAMES(StageFrames::new),
  EVENT_LOGS(EventLogs::new),
  PARAMETER_FILES(ParameterFiles::new),
  ELF_FILES(ElfFiles::new),
  CGROUP_FILES(CgroupFiles::new),
  CRASH_RECORDS(CrashRecords::new),
  CRASH_LINES(CrashLines::new),
  SITE_LINES(SiteLines::new),
  STDERR_ENDS(StderrEnds::new),
  PROBE_OUTPUT(ProbeOutput::new),
  SLURM_GRES(SlurmGres::new),
  SLURM_TIMES(SlurmTimes::new),
  SQUEUE_LINES(SqueueLines::new),
  FINDING_LINES(FindingLines::new),
  TRACES(Traces::new);

  @SuppressWarnings("ImmutableEnumChecker")
  private final Supplier<FuzzTarget> target;

  NamedTarget(Supplier<FuzzTarget> target) {
    this.target = target;
  }

  FuzzTarget target() {
    return target.get();
  }

  /** The directory of the inputs that once exposed a bug. */
  Path findings() {
    return Path.of("src/test/findings", name().toLowerCase(Locale.ROOT));
  }

  List<byte[]> found() throws IOException {
    List<byte[]> inputs = new ArrayList<>();
    try (Stream<Path> files = Files.exists(findings()) ? Files.list(findings()) : Stream.empty()) {
      for (Path file : files.sorted().toList()) {
        inputs.add(Files.readAllBytes(file));
      }
    }
    return inputs;
  }
}
