package dev.convene.cli.watch;

import dev.convene.runtime.inspect.Diagnosis;
import dev.convene.runtime.inspect.Survey;
import java.util.List;

/** What the commands print, for people or for programs. */
sealed interface Listing permits TextListing, JsonListing {
  byte[] jobs(List<Sighting> jobs);

  byte[] ranks(String job, List<Survey.Rank> ranks);

  byte[] diagnosis(String job, Diagnosis diagnosis);

  byte[] readings(String job, Readings readings);
}
