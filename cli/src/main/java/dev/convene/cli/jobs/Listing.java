package dev.convene.cli.jobs;

import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.Inspection;
import java.util.List;

/** What the commands print, for people or for programs. */
sealed interface Listing permits TextListing, JsonListing {
  byte[] jobs(List<FoundJob> jobs);

  byte[] ranks(String job, List<Inspection.Rank> ranks);

  byte[] diagnosis(String job, Diagnosis diagnosis);

  byte[] stats(String job, JobStats jobStats);
}
