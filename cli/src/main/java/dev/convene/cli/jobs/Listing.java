package dev.convene.cli.jobs;

import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.JobException;
import java.util.List;

/** Prints the results of {@code ps}, {@code why} and {@code top}, as text or as JSON. */
sealed interface Listing permits TextListing, JsonListing {
  void jobs(List<FoundJob> jobs) throws JobException;

  void ranks(String job, List<Inspection.Rank> ranks) throws JobException;

  void diagnosis(String job, Diagnosis diagnosis) throws JobException;

  void stats(String job, JobStats jobStats) throws JobException;
}
