package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.job.Signal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns the PMIx requests that concern other jobs into requests to the Head. */
final class HeadRequests {

  private HeadRequests() {}

  static HeadRequest publish(Directives entries) {
    Map<String, Value> names = new LinkedHashMap<>();
    entries.entries().stream()
        .filter(info -> !info.key().startsWith(KEY_PREFIX))
        .forEach(info -> names.put(info.key(), info.value()));
    return new HeadRequest.Publish(
        names,
        range(entries),
        Persistence.of(entries.number(PMIX_PERSISTENCE).orElse(Persistence.JOB.code())));
  }

  /** {@code PMIX_WAIT} is a flag, or a count of names in which 0 means all. */
  static HeadRequest lookup(PmixRequest.Lookup lookup) {
    Directives directives = lookup.directives();
    int all = lookup.names().size();
    long count = directives.number(PMIX_WAIT).orElse(directives.isSet(PMIX_WAIT) ? 0 : -1);
    return new HeadRequest.Lookup(
        lookup.names(),
        range(directives),
        count == 0 ? all : Math.clamp(count, 0, all),
        directives.timeLimit());
  }

  static HeadRequest notify(PmixRequest.Notify notify, Proc source) {
    return new HeadRequest.Notify(
        new Event(notify.code(), source, notify.details().entries()),
        notify.range(),
        notify.details().procs(PMIX_EVENT_CUSTOM_RANGE),
        !notify.details().isSet(PMIX_EVENT_DO_NOT_CACHE));
  }

  static HeadRequest query(PmixRequest.Query query) {
    List<HeadRequest.Question> questions = new ArrayList<>();
    for (PmixRequest.Query.Question question : query.questions()) {
      Map<String, String> qualifiers = question.qualifiers().texts();
      question.keys().forEach(key -> questions.add(new HeadRequest.Question(key, qualifiers)));
    }
    return new HeadRequest.Query(questions);
  }

  static HeadRequest resolve(String key, String job, String host) {
    return new HeadRequest.Query(
        List.of(new HeadRequest.Question(key, Map.of(PMIX_NSPACE, job, PMIX_HOSTNAME, host))));
  }

  /** The signal that a request for job control asks for, if it asks for one. */
  static Optional<HeadRequest> kill(PmixRequest.JobControl control) {
    Directives directives = control.directives();
    long number = directives.number(PMIX_JOB_CTRL_SIGNAL).orElse(0);
    return Stream.of(Signal.values())
        .filter(signal -> signal.number() == number || isFlagged(signal, directives))
        .findFirst()
        .map(signal -> new HeadRequest.Kill(control.targets(), signal));
  }

  private static boolean isFlagged(Signal signal, Directives directives) {
    return switch (signal) {
      case KILL -> directives.isSet(PMIX_JOB_CTRL_KILL);
      case TERM -> directives.isSet(PMIX_JOB_CTRL_TERMINATE);
      case STOP -> directives.isSet(PMIX_JOB_CTRL_PAUSE);
      case CONT -> directives.isSet(PMIX_JOB_CTRL_RESUME);
      default -> false;
    };
  }

  private static Range range(Directives directives) {
    return Range.of(directives.number(PMIX_RANGE).orElse(Range.SESSION.code()));
  }
}
