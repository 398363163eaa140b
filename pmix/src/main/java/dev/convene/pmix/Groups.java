package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Request;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Makes and ends groups of processes, of one job or of several. {@link Pmix#groups} gives it. */
public final class Groups {
  private final Channel channel;
  private final Values values;

  Groups(Channel channel, Values values) {
    this.channel = channel;
    this.values = values;
  }

  /** Waits until all the members, the caller among them, have asked for this same group. */
  public Group construct(String name, List<Proc> members) {
    return Call.await(constructAsync(name, members));
  }

  /** As {@link #construct(String, List)}, waiting no longer than the limit. */
  public Group construct(String name, List<Proc> members, Duration limit) {
    return Call.await(constructAsync(name, members, limit));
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
    Call.await(destructAsync(group));
  }

  /** As {@link #destruct(Group)}, waiting no longer than the limit. */
  public void destruct(Group group, Duration limit) {
    Call.await(destructAsync(group, limit));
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
    Call call = new Call("construct the group '" + Words.name(name) + "'", limit);
    return call.send(
        channel,
        new Request.Construct(name, members, call.directives().with(PMIX_GROUP_ASSIGN_CONTEXT_ID)),
        reply -> {
          values.expire();
          return new Group(name, members, Replies.grouped(reply, channel.release()));
        });
  }

  private CompletableFuture<Void> end(Group group, Optional<Duration> limit) {
    return new Call("destruct the group '" + group.name() + "'", limit)
        .send(channel, Request.Destruct.of(group.name(), group.members(), channel.release()));
  }
}
