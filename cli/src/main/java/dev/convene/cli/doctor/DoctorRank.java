package dev.convene.cli.doctor;

import dev.convene.pmix.Pmix;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.HostDescription;
import dev.convene.runtime.plan.hardware.Hardware;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The rank that {@link DoctorCommand} runs on each host. It prints each finding at once, so that a
 * check that hangs loses only the later ones.
 */
public final class DoctorRank {
  /**
   * Its further arguments are the host's slots, the user's directory, the user's program or an
   * empty word, and whether the user has chosen a network interface.
   */
  public static final String FLAG = "--examine-host";

  /** The last line of a rank whose checks have all finished. */
  static final String END = "end";

  private DoctorRank() {}

  public static int run(Caller caller) throws JobException {
    List<String> arguments = caller.arguments();
    if (arguments.size() != 5) {
      throw new JobException(FLAG + " is for Convene's own use; see 'convene doctor'");
    }
    int slots = Integer.parseInt(arguments.get(1));
    String directory = arguments.get(2);
    // The links come first, since they need every rank, and no file.
    try (Pmix pmix = Pmix.connect(caller.environment(), Duration.ofSeconds(30))) {
      print(new LinkCheck(pmix).run(Boolean.parseBoolean(arguments.get(4))));
    }
    Hardware hardware = HostDescription.of(Optional.empty(), caller.environment()).hardware();
    SoftwareChecks software = new SoftwareChecks(caller.environment());
    print(List.of(software.versions(), SoftwareChecks.gpus(hardware)));
    print(LimitChecks.run(slots, hardware));
    print(List.of(DirectoryChecks.sharedMemory(slots)));
    print(List.of(DirectoryChecks.temporaryDirectory(caller.environment())));
    print(List.of(DirectoryChecks.workingDirectory(directory)));
    print(software.stackTools());
    print(List.of(software.mpi()));
    if (!arguments.get(3).isEmpty()) {
      print(List.of(software.program(arguments.get(3), directory)));
    }
    StandardStreams.print(END + "\n");
    return 0;
  }

  private static void print(List<Finding> findings) throws JobException {
    for (Finding finding : findings) {
      StandardStreams.print(finding.toLine());
    }
  }
}
