package dev.convene.runtime.launch.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.launch.link.NodeAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class CheckedInHostsTest {
  private static final int NO_INDEX = -1;

  private final List<CheckIn> added = new ArrayList<>();
  private Duration now = Duration.ZERO;
  private long lastId;
  private CheckedInHosts checkedIn = checkedIn(job(3, 1));

  @Test
  void hostsAreOrderedByIndexOrElseByName() {
    waits(host("z", 0));
    assertThat(checkedIn.isComplete()).isFalse();
    waits(host("a", 2));
    assertThat(checkedIn.isComplete()).isTrue();
    assertThat(checkedIn.names()).containsExactly("z", "head", "a");

    checkedIn = checkedIn(job(3, NO_INDEX));
    waits(host("z", NO_INDEX));
    waits(host("a", NO_INDEX));
    assertThat(checkedIn.names()).containsExactly("head", "a", "z");
    isTaken(host("b", NO_INDEX), "host b is one too many for --host-count 3");
  }

  @Test
  void mistakesAreNamedAndTakeNoPlace() {
    isRefused(host("a", job(4, 0)), "host a has --host-count 4, but the Head on head has 3");
    isRefused(host("a", NO_INDEX), "give it to all or none");
    isRefused(host("a", 1), "host a has the index 1, as the Head on head has");
    isRefused(host("HEAD", 0), "a name of the Head's own host");
    isRefused(host("a", pool(Optional.empty())), "runs a single job");
    waits(host("a", 0));
    isTaken(host("b", 0), "host b has the index 0, as host a has");
    isTaken(host("A", 2), "a host named A is there already");

    assertThat(checkedIn.shortage())
        .isEqualTo("1 of 3 hosts is missing (index 2); present: a, head");
  }

  @Test
  void aHostThatFallsSilentHoldsUpTheStartAndThenLosesItsPlace() {
    CheckIn live = host("b", 2);
    waits(host("a", 0));
    now = now.plusSeconds(5);
    waits(live);
    assertThat(checkedIn.isComplete()).isFalse();

    CheckIn successor = host("a", 0);
    now = now.plus(isTaken(successor, "is there already").patience());
    waits(live);
    waits(successor);
    assertThat(checkedIn.isComplete()).isTrue();
    assertThat(checkedIn.close()).containsExactlyInAnyOrder(live, successor);
  }

  @Test
  void aRunningJobTakesOnlyTheSuccessorOfAHost() {
    CheckIn first = host("a", 0);
    waits(first);
    waits(host("b", 2));
    List<CheckIn> gathered = checkedIn.close();
    CheckIn successor = host("a", 0);
    isTaken(successor, "is there already");
    checkedIn.linked(gathered);
    waits(first);
    isRefused(host("c", 0), "host c has the index 0, as host a has");
    isRefused(host("a", 2), "host a has the index 2, as host b has");
    assertThat(added).isEmpty();

    waits(successor);
    waits(successor);
    checkedIn.added(successor, new Growth(List.of(), List.of("a"), List.of()));
    isTaken(successor, "is there already");
    waits(successor);
    checkedIn.added(successor, new Growth(List.of("a"), List.of(), List.of()));
    waits(successor);

    assertThat(added).containsExactly(successor, successor);
    assertThat(checkedIn.expectsCalls()).isFalse();
  }

  @Test
  void aHostThatFallsSilentBeforeItsLinkGivesWayToItsSuccessor() {
    waits(host("a", 0));
    waits(host("b", 2));
    checkedIn.close();
    CheckIn successor = host("a", 0);
    isTaken(successor, "is there already");

    now = now.plusSeconds(3);
    waits(successor);

    assertThat(added).containsExactly(successor);
  }

  @Test
  void theEndWaitsForLiveHostsThatHaveNoParent() {
    CheckIn live = host("a", 0);
    waits(host("b", 2));
    now = now.plusSeconds(5);
    waits(live);

    checkedIn.end(3, "why");

    assertThat(checkedIn.expectsCalls()).isTrue();
    assertThat(checkedIn.checkIn(live)).isEqualTo(new CheckIn.Refused(3, "why"));
    assertThat(checkedIn.expectsCalls()).isFalse();
  }

  @Test
  void aPoolTakesAnyHostAndPassesOnWhyOneHasFailed() {
    checkedIn = checkedIn(pool(Optional.of("p")));
    isRefused(host("a", 0), "the Head is the pool 'p'");
    isRefused(host("a", pool(Optional.of("q"))), "asks for the pool 'q'");
    CheckIn host = host("a", pool(Optional.empty()));
    waits(host);

    checkedIn.added(host, new Growth(List.of(), List.of(), List.of("no link")));

    isRefused(host, "no link");
    assertThat(added).containsExactly(host);
  }

  private CheckedInHosts checkedIn(CheckIn.Purpose purpose) {
    return new CheckedInHosts(
        "head", purpose, Duration.ofSeconds(15), () -> now.toNanos(), added::add);
  }

  private void waits(CheckIn host) {
    assertThat(checkedIn.checkIn(host)).isInstanceOf(CheckIn.Wait.class);
  }

  private CheckIn.Taken isTaken(CheckIn host, String reason) {
    CheckIn.Taken taken = (CheckIn.Taken) checkedIn.checkIn(host);
    assertThat(taken.reason()).contains(reason);
    return taken;
  }

  private void isRefused(CheckIn host, String reason) {
    assertThat(((CheckIn.Refused) checkedIn.checkIn(host)).reason()).contains(reason);
  }

  private CheckIn host(String name, int index) {
    return host(name, job(3, index));
  }

  private CheckIn host(String name, CheckIn.Purpose purpose) {
    return new CheckIn(new NodeAddress("1", name, ++lastId, 1, List.of()), purpose);
  }

  private static CheckIn.Purpose job(int count, int index) {
    return new CheckIn.ForJob(
        count, index == NO_INDEX ? OptionalInt.empty() : OptionalInt.of(index));
  }

  private static CheckIn.Purpose pool(Optional<String> name) {
    return new CheckIn.ForPool(name, OptionalInt.empty());
  }
}
