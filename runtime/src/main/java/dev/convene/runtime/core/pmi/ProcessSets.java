package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.job.App;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The process sets of one job. Several of its programs may form one set. */
final class ProcessSets {
  private ProcessSets() {}

  static List<String> names(Namespace job) {
    return job.spec().apps().stream().map(App::set).flatMap(Optional::stream).distinct().toList();
  }

  static Value members(Namespace job, String set) {
    List<Value> members = new ArrayList<>();
    for (int app = 0; app < job.placement().appCount(); app++) {
      if (job.spec().apps().get(app).set().equals(Optional.of(set))) {
        int first = job.placement().firstRankOf(app);
        IntStream.range(first, first + job.placement().sizeOf(app))
            .forEach(rank -> members.add(new Proc(job.name(), rank)));
      }
    }
    return new Value.Array(DataType.PROC, members);
  }

  /** The events that announce the sets. They are made for a rank that asks for their code. */
  static List<Event> definitions(Namespace job) {
    List<Event> events = new ArrayList<>();
    for (String set : names(job)) {
      List<Info> details =
          List.of(
              new Info(PMIX_EVENT_NON_DEFAULT, Value.of(true)),
              new Info(PMIX_PSET_NAME, Value.of(set)),
              new Info(PMIX_PSET_MEMBERS, members(job, set)));
      events.add(new Event(PMIX_PROCESS_SET_DEFINE, Proc.all(job.name()), details));
    }
    return events;
  }
}
