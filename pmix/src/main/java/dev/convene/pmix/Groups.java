package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Makes and ends groups of processes, of one job or of several. {@link Pmix#groups} gives it. */
public final class Groups {
  private final ServerConnection connection;
  private final ValueCache values;

  Groups(ServerConnection connection, ValueCache values) {
    this.connection = connection;
    this.values = values;
  }

  /** Waits until all the members, the caller among them, have asked for this same group. */
  public Group construct(String name, List<Proc> members) {
    return ServerCall.await(constructAsync(name, members));
  }

  /** As {@link #construct(String, List)}, waiting no longer than the limit. */
  public Group construct(String name, List<Proc> members, Duration limit) {
    return ServerCall.await(constructAsync(name, members, limit));
  }

  /** Starts a {@link #construct(String, List)}. */
  public CompletableFuture<Group> constructAsync(String name, List<Proc> members) {
    return make(name, List.copyOf(members), Optional.empty());
  }

  /** Starts a {@link #construct(String, List, Duration)}. */
  public CompletableFuture<Group> constructAsync(String name, List<Proc> members, Duration limit) {
    return make(name, List.copyOf(members), Optional.of(limit));
  }

  /** Ends a group, once all its members have asked for that. Its name is then free. */
  public void destruct(Group group) {
    ServerCall.await(destructAsync(group));
  }

  /** As {@link #destruct(Group)}, waiting no longer than the limit. */
  public void destruct(Group group, Duration limit) {
    ServerCall.await(destructAsync(group, limit));
  }

  /** Starts a {@link #destruct(Group)}. */
  public CompletableFuture<Void> destructAsync(Group group) {
    return end(group, Optional.empty());
  }

  /** Starts a {@link #destruct(Group, Duration)}. */
  public CompletableFuture<Void> destructAsync(Group group, Duration limit) {
    return end(group, Optional.of(limit));
  }

  private CompletableFuture<Group> make(String name, List<Proc> members, Optional<Duration> limit) {
    ServerCall call = new ServerCall("construct the group '" + NameLimits.name(name) + "'", limit);
    return call.send(
        connection,
        new PmixRequest.Construct(
            name, NameLimits.procs(members), call.directives().with(PMIX_GROUP_ASSIGN_CONTEXT_ID)),
        reply -> {
          values.expire();
          return new Group(name, members, Replies.grouped(reply, connection.release()));
        });
  }

  private CompletableFuture<Void> end(Group group, Optional<Duration> limit) {
    return new ServerCall("destruct the group '" + group.name() + "'", limit)
        .send(
            connection,
            PmixRequest.Destruct.of(group.name(), group.members(), connection.release()));
  }
}
