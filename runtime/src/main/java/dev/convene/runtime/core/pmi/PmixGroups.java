package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_ADD_MEMBERS;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_BOOTSTRAP;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_CONSTRUCT_COMPLETE;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_CONTEXT_ID;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_INFO;
import static dev.convene.pmix.standard.Standard.PMIX_GROUP_INVITE_ACCEPTED;
import static dev.convene.pmix.standard.Standard.PMIX_INFO_QUALIFIER;
import static dev.convene.pmix.standard.Standard.PMIX_QUALIFIED_VALUE;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * The groups that one PMIx client is in. A member's {@code PMIX_GROUP_INFO} is stored with its
 * other values, under keys that hold the group's context id. Open MPI asks for them with that id as
 * a qualifier.
 */
final class PmixGroups {

  private static final int MAX_GROUPS = 10_000;

  private final Session session;
  private final Map<String, List<Proc>> members = new HashMap<>();

  private final String release;

  /** Whether the client has made or joined a group by invitation. */
  private boolean usesInvitations;

  PmixGroups(Session session, String release) {
    this.session = session;
    this.release = release;
  }

  void construct(PmixRequest.Construct request, Consumer<Session.FenceResult> answer) {
    Optional<String> unsupported = unsupported(request);
    if (unsupported.isPresent()) {
      session.notice(
          "cannot construct the group "
              + RawText.quoted(request.group())
              + ": "
              + unsupported.get()
              + " is not supported; every member must name all members");
      answer.accept(new Session.FenceResult(Status.NOT_SUPPORTED, 0));
      return;
    }
    if (members.size() >= MAX_GROUPS) {
      session.notice("is in " + MAX_GROUPS + " groups, which is the limit");
      answer.accept(new Session.FenceResult(Status.OUT_OF_RESOURCE, 0));
      return;
    }
    list(request.group(), request.members(), true, () -> enter(request, answer));
  }

  private Optional<String> unsupported(PmixRequest.Construct request) {
    if (request.directives().isOn(PMIX_GROUP_BOOTSTRAP)) {
      return Optional.of("PMIX_GROUP_BOOTSTRAP");
    } else if (!request.directives().procs(PMIX_GROUP_ADD_MEMBERS).isEmpty()) {
      return Optional.of("PMIX_GROUP_ADD_MEMBERS");
    } else if (request.members().isEmpty() && Handshake.isAtLeast(release, 6, 0, 0)) {
      // In libpmix 6, a process that another adds names no members.
      return Optional.of("joining as an added member");
    }
    return Optional.empty();
  }

  private void enter(PmixRequest.Construct request, Consumer<Session.FenceResult> answer) {
    session.fence(
        request.members(),
        new Session.FenceOptions(
            "construct " + request.group(), false, request.directives().timeLimit()),
        result -> {
          if (result.status().isSuccess()) {
            members.put(request.group(), request.members());
            share(
                result.number(),
                request
                    .directives()
                    .find(PMIX_GROUP_INFO)
                    .map(Directives::of)
                    .orElse(Directives.NONE));
            answer.accept(result);
          } else {
            list(request.group(), request.members(), false, () -> answer.accept(result));
          }
        });
  }

  /** libpmix forms a group of invited members by events alone, with no construct. */
  void raised(int code) {
    usesInvitations |= code == PMIX_GROUP_INVITE_ACCEPTED || code == PMIX_GROUP_CONSTRUCT_COMPLETE;
  }

  /** {@code rest} has the members, which are needed for a group that was formed by invitation. */
  void destruct(String group, Unpacker rest, Consumer<Status> answer) {
    List<Proc> procs = members.remove(group);
    if (procs == null && usesInvitations && Handshake.isAtLeast(release, 4, 2, 4)) {
      procs = rest.list(DataType.PROC, Proc.class);
    }
    if (procs == null) {
      answer.accept(Status.NOT_FOUND);
    } else {
      leave(group, procs, answer);
    }
  }

  private void leave(String group, List<Proc> procs, Consumer<Status> answer) {
    var options = new Session.FenceOptions("destruct " + group, false, Optional.empty());
    list(
        group,
        procs,
        false,
        () -> session.fence(procs, options, result -> answer.accept(result.status())));
  }

  /**
   * The lowest member tells the Head whether the group exists. It does so before it enters the
   * fence, so a query that follows the fence on any host has the right answer.
   */
  private void list(String group, List<Proc> procs, boolean exists, Runnable then) {
    Optional<Proc> lowest =
        procs.stream()
            .map(proc -> new Proc(proc.job(), Math.max(0, proc.rank())))
            .min(Comparator.comparing(Proc::job).thenComparingInt(Proc::rank));
    if (lowest.equals(Optional.of(session.proc()))) {
      session.askHead(
          new HeadRequest.ListGroup(group, exists ? procs : List.of()), _ -> then.run());
    } else {
      then.run();
    }
  }

  /** The key under which the answer to a get is kept. */
  static String storedKey(PmixRequest.Get get) {
    OptionalLong context = get.directives().number(PMIX_GROUP_CONTEXT_ID);
    return context.isPresent() ? key(context.getAsLong(), get.key()) : get.key();
  }

  /** An owner's values as this get wants them: all of them, or the one with its qualifier. */
  static Map<String, Value> answer(PmixRequest.Get get, Map<String, Value> values) {
    Value value = values.get(storedKey(get));
    Optional<Value> context = get.directives().find(PMIX_GROUP_CONTEXT_ID);
    return value == null || context.isEmpty()
        ? values
        : Map.of(
            PMIX_QUALIFIED_VALUE,
            new Value.Array(
                DataType.INFO,
                List.of(
                    new Info(get.key(), value),
                    new Info(PMIX_GROUP_CONTEXT_ID, context.get(), PMIX_INFO_QUALIFIER))));
  }

  private void share(long context, Directives own) {
    Map<String, Value> values = new LinkedHashMap<>();
    for (Info info : own.entries()) {
      // Newer libraries wrap the entries in another array.
      Directives inner = Directives.of(info.value());
      (inner.entries().isEmpty() ? List.of(info) : inner.entries())
          .forEach(each -> values.put(key(context, each.key()), each.value()));
    }
    if (!values.isEmpty()) {
      session.commit(values, values);
    }
  }

  private static String key(long context, String key) {
    return "convene.group." + context + "." + key;
  }
}
