package dev.convene.fuzz;

import dev.convene.cli.batch.BatchFiles;
import dev.convene.cli.batch.Sweeps;
import dev.convene.cli.serve.ServeRequests;
import dev.convene.pmix.Exports;
import dev.convene.pmix.wire.PmixMessages;
import dev.convene.runtime.client.batch.BatchLogs;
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
  PMIX_MESSAGES(PmixMessages::new),
  PMI(PmiRequests::new),
  EXPORTS(Exports::new),
  BUFFERS(Buffers::new),
  LINKS(Links::new),
  COMMAND_LINES(CommandLines::options),
  HOST_FILES(CommandLines::files),
  HARDWARE_FILES(HardwareFiles::new),
  BATCH_FILES(BatchFiles::new),
  SWEEP_VALUES(Sweeps::values),
  SWEEP_TABLES(Sweeps::tables),
  BATCH_LOGS(BatchLogs::new),
  SERVE_REQUESTS(ServeRequests::new),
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
