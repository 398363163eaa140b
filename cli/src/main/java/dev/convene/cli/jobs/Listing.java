package dev.convene.cli.jobs;

import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.StackTree;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/** Prints the results of {@code ps}, {@code why} and {@code top}, as text or as JSON. */
sealed interface Listing permits TextListing, JsonListing {
  void jobs(List<FoundJob> jobs) throws JobException;

  void ranks(String job, List<Inspection.Rank> ranks) throws JobException;

  /** {@code trees} is present if the whole stacks were asked for. */
  void diagnosis(String job, Diagnosis diagnosis, Optional<List<StackTree>> trees)
      throws JobException;

  void stats(String job, JobStats jobStats) throws JobException;
}
