package dev.convene.interop.cluster;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Hosts that run the command themselves. Each works in a directory that no other host sees, with
 * its own copy of the secret and the program, and with an ssh that fails.
 */
@Sandboxed
class RendezvousTest {
  private static final List<String> HOSTS = List.of("host1", "host2", "host3");
  private static final AtomicInteger PORTS = new AtomicInteger(7400);
  private static final String SECRET = "0123456789abcdef".repeat(2);

  /** The first attempt waits for a file on its own host. */
  private static final String RANK =
      "echo $CONVENE_RESTART: $CONVENE_RANK of $CONVENE_SIZE on $(hostname)"
          + "; ((CONVENE_RESTART > 0)) || await go";

  private final int port = PORTS.incrementAndGet();
  private Sandbox sandbox;
  private Cluster cluster;
  private String directory;

  @BeforeEach
  void giveEachHostItsOwnFiles(Sandbox own) {
    sandbox = own;
    cluster = Cluster.shared();
    directory = "/run/" + sandbox.directory().getParent().getFileName();
    for (String host : HOSTS) {
      unchecked(() -> Files.createDirectories(file(host, "")));
      unchecked(() -> Files.createSymbolicLink(file(host, "ssh"), Path.of("/bin/false")));
      write(host, "secret", SECRET + (host.equals("host2") ? "\r\n" : ""));
    }
  }

  @Test
  void hostsMeetInAnyOrderAndTheirIndexesPlaceTheRanks() {
    Path hello = Mpi.MPICH_5.compile("hello");
    HOSTS.forEach(host -> unchecked(() -> Files.copy(hello, file(host, "hello"))));
    String job = meet("head") + " --host-count 3 --fan-out 1 -N 1 ./hello";
    write("host1", "hosts", "127.0.0.1 localhost\n");
    write("host2", "hosts", "10.91.0.2 head\n");
    write("host3", "hosts", "10.91.0.2 head\n");

    Running early = withOwnNames("host1", "--host-index 1 " + job).start();
    Running third = withOwnNames("host3", job).env("JOB_COMPLETION_INDEX", 0).start();
    awaitListening("host3");
    Running head = withOwnNames("host2", "--host-index 2 " + job).start();
    awaitListening("host2");
    write("host1", "hosts", "10.91.0.2 head\n");

    Cluster.assertHellos(head.finish().expect(0), "host3", "host1", "host2");
    for (Running other : List.of(early, third)) {
      assertThat(other.finish().expect(0).stdout()).isEmpty();
    }
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void aRestartWaitsForAHostThatComesBackAndAllEndWithTheJobsStatus() {
    String job = meet("host1") + " --host-count 3 --fan-out 1 -N 2 --max-restarts 1 --grace 1";
    String rank = RANK + "; ((CONVENE_RANK == 5)) || await go; await fail; exit 7";
    Running head = convene("host1", job).script(rank).start();
    Running inner = convene("host2", job).script(rank).start();
    Running leaf = convene("host3", job).script(rank).start();
    head.awaitLines(6);
    Await.until("the Head to have one link", () -> peersOf("host1").equals(List.of("10.91.0.2")));

    assertThat(inner.signal("TERM").finish().expect(143).stderr()).contains("host2 has left");
    head.awaitStderr("waiting up to 60 s for host2 to come back");
    Running back = convene("host2", job).script(rank).start();
    head.awaitLines(12);
    write("host3", "fail", "");

    Outcome ended = head.finish().expect(7);
    assertThat(ended.lines().subList(6, 12))
        .containsExactlyInAnyOrderElementsOf(
            ended.lines().subList(0, 6).stream().map(line -> line.replace("0:", "1:")).toList())
        .contains("1: 0 of 6 on host1", "1: 2 of 6 on host2", "1: 5 of 6 on host3");
    for (Running other : List.of(back, leaf)) {
      assertThat(other.finish().expect(7).stderr()).contains("status 7; its output is on host1");
    }
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void noHostWaitsForAJobThatCannotRun() {
    String job = meet("host1") + " --host-count 3 --map-by bogus --start-timeout 3 hostname";
    for (String host : List.of("host1", "host2")) {
      assertThat(convene(host, job).run().expect(125).stderr())
          .contains("bogus")
          .doesNotContain("--start-timeout");
    }
  }

  @Test
  void hostsJoinALastingPoolAndEndWithIt() {
    Running second = convene("host2", "pool join p --default-slots 1 " + meet("host1")).start();
    convene("host1", "pool start p -H host1:1 --fan-out 1 " + meet("host1")).run().expect(0);
    awaitUp("host2");
    assertThat(convene("host3", "pool join q " + meet("host1")).run().expect(125).stderr())
        .contains("asks for the pool 'q', but this is 'p'");
    Running third = convene("host3", "pool join --default-slots 2 " + meet("host1")).start();
    awaitUp("host3");

    assertThat(convene("host1", "--pool p").script("echo $CONVENE_SIZE $(hostname)").run().lines())
        .containsExactlyInAnyOrder("4 host1", "4 host2", "4 host3", "4 host3");
    convene("host1", "pool drain p host2").run().expect(0);
    assertThat(second.finish().expect(0).stderr()).contains("host2 has joined the pool");
    awaitUp("host3");
    convene("host1", "pool stop p").run().expect(0);
    third.finish().expect(0);
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void aPoolsDefaultSlotsAreThoseOfEachHostThatNamesNone() {
    convene("host1", "pool start p --default-slots 3 " + meet("host1")).run().expect(0);
    Running second = convene("host2", "pool join " + meet("host1")).start();
    Running third = convene("host3", "pool join --default-slots 1 " + meet("host1")).start();
    awaitUp("host2");
    awaitUp("host3");

    assertThat(refusal("host1", "pool drain p host2 hostx host3")).contains("'hostx'");
    assertThat(convene("host1", "pool status p --json").run().expect(0).stdout())
        .contains(
            "{\"host\":\"host1\",\"slots\":3,\"busy\":0,\"state\":\"up\"}",
            "{\"host\":\"host2\",\"slots\":3,\"busy\":0,\"state\":\"up\"}",
            "{\"host\":\"host3\",\"slots\":1,\"busy\":0,\"state\":\"up\"}");
    convene("host1", "pool drain p host2 host3").run().expect(0);
    second.finish().expect(0);
    third.finish().expect(0);
    convene("host1", "pool stop p").run().expect(0);
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void atTheStartLimitTheMissingAreCountedAndThePresentNamed() {
    write("host3", "secret", SECRET.replace('0', 'x'));
    String job = meet("host1") + " --host-count 4 --host-timeout 1s true";
    Running present = convene("host2", "--host-index 2 " + job).start();
    Running stranger = convene("host3", "--host-index 1 " + job).start();
    awaitListening("host2");
    awaitListening("host3");

    Outcome head = convene("host1", "--host-index 0 --start-timeout 12s " + job).run();

    for (Outcome each : List.of(head, present.finish())) {
      assertThat(each.expect(125).stderr())
          .contains(
              "2 of 4 hosts are missing (index 1, 3); present: host1, host2",
              "a caller at 10.91.0.3 has another secret");
    }
    assertThat(stranger.finish().expect(125).stderr()).contains("has another secret");
  }

  @Test
  @Tag("long")
  void aRunningJobTurnsOtherHostsAwayAndGoesOn() {
    String job = meet("host1") + " --host-timeout 5s -N 1 --host-count ";
    Running head = convene("host1", job + 2).script(RANK).start();
    Running second = convene("host2", job + 2).script(RANK).start();
    head.awaitLines(2);

    assertThat(refusal("host3", job + "2 true")).contains("host3 is one too many");
    assertThat(refusal("host3", job + "3 true")).contains("--host-count 3, but the Head on host1");
    assertThat(refusal("host2", job + "2 true")).contains("a host named host2 is there already");
    assertThat(refusal("host1", job + "2 true")).contains("address already in use");
    assertThat(refusal("host3", "pool join " + meet("host1"))).contains("runs a single job");
    assertThat(refusal("host3", "pool start " + meet("host1"))).contains("must name its own host");
    HOSTS.forEach(host -> write(host, "go", ""));

    Outcome ended = head.finish().expect(0);
    assertThat(ended.lines()).hasSize(2).allMatch(line -> line.contains(" of 2 on "));
    assertThat(ended.stderr()).contains("turned a host away: host host3 is one too many");
    second.finish().expect(0);
  }

  @Test
  @Tag("long")
  void everyHostHearsOfAJobThatCannotStart() {
    String job = meet("host1") + " --host-count 2 --rankfile nothing true";
    Running second = convene("host2", job).start();

    assertThat(refusal("host1", job)).contains("'nothing'");
    assertThat(second.finish().expect(125).stderr()).contains("'nothing'");
    assertThat(refusal("host2", "--start-timeout 1s " + job))
        .contains("no Head has answered at host1:", "10.91.0.1 (connection refused)");
    assertThat(refusal("host2", meet("nowhere") + " --host-count 2 --start-timeout 1s true"))
        .contains("the name nowhere does not resolve");
  }

  @Test
  @Tag("long")
  void aHostThatDoesNotComeBackIsGivenUpAndALostHeadEndsTheOthers() {
    String job = meet("host1") + " --host-count 3 -n 3 -N 1 --max-restarts 1 --grace 0.1";
    List<Running> others =
        List.of(
            convene("host2", job).script(RANK).start(), convene("host3", job).script(RANK).start());
    awaitListening("host2");
    awaitListening("host3");
    Running head = convene("host1", "--start-timeout 8s " + job).script(RANK).start().awaitLines(3);

    others.getFirst().signal("KILL").finish();

    assertThat(head.finish().expect(125).stderr())
        .contains("waiting up to 8 s for host2", "restart 1 of 1, without host2");
    others.getLast().finish().expect(125);

    Running orphan = convene("host2", meet("host1") + " --host-count 2 -N 1").script(RANK).start();
    convene("host1", meet("host1") + " --host-count 2 -N 1")
        .script(RANK)
        .start()
        .awaitLines(2)
        .signal("KILL");
    assertThat(orphan.finish().expect(125).stderr()).contains("lost the Head");
  }

  @Test
  @Tag("long")
  void aSignalToTheHeadEndsAllWithItsStatusEvenAHostWithNoRank() {
    String job = meet("host1") + " --host-count 3 -N 1 --max-restarts 1 --spare-hosts 1";
    List<Running> all =
        HOSTS.stream().map(host -> convene(host, job).script(RANK).start()).toList();

    assertThat(all.getFirst().awaitLines(2).signal("TERM").finish().lines())
        .containsExactlyInAnyOrder("0: 0 of 2 on host1", "0: 1 of 2 on host2");
    all.forEach(each -> each.finish().expect(143));
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void theLaunchWaitsForTheSuccessorOfAHostThatTakesNoLink() {
    String job = meet("host1") + " --host-count 3 --fan-out 1 --default-slots 1 --host-timeout 5s";
    String rank = "echo $CONVENE_RESTART: $CONVENE_RANK of $CONVENE_SIZE on $(hostname)";
    Running head = convene("host1", job).script(rank).start();
    Running leaf = convene("host3", job).script(rank).start();
    // Its parent cannot connect to this address, so it checks in and takes no link.
    Running dying = convene("host2", "--iface lo " + job).script(rank).start();

    head.awaitStderr("waiting up to 60 s for host2 to come back");
    dying.signal("TERM").finish().expect(143);
    Running back = convene("host2", job).script(rank).start();

    assertThat(head.finish().expect(0).lines())
        .containsExactlyInAnyOrder(
            "0: 0 of 3 on host1", "0: 1 of 3 on host2", "0: 2 of 3 on host3");
    back.finish().expect(0);
    leaf.finish().expect(0);
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void aHostUnderOneThatGetsSigtermHearsTheJobsEnd() {
    String job = meet("host1") + " --host-count 3 -N 1 --fan-out 1";
    List<Running> all =
        HOSTS.stream().map(host -> convene(host, job).script(RANK).start()).toList();
    all.getFirst().awaitLines(3);

    all.get(1).signal("TERM").finish().expect(143);

    assertThat(all.getFirst().finish().expect(125).stderr()).contains("lost host host2");
    assertThat(all.getLast().finish().expect(125).stderr())
        .contains("the job has ended with status 125");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  @Tag("long")
  void aSignalToAHeadThatWaitsForHostsEndsThoseThatArePresent() {
    String job = meet("host1") + " --host-count 3 true";
    Running present = convene("host2", job).start();
    awaitListening("host2");
    Running head = convene("host1", job).start().awaitStderr("present: host1, host2");

    head.signal("TERM");

    for (Running each : List.of(head, present)) {
      assertThat(each.finish().expect(143).stderr())
          .contains("the Head on host1 got SIGTERM before the job started");
    }
  }

  @Test
  @Tag("long")
  void aHostThatWasStoppedDoesNotClaimThatTheHeadHasEnded() {
    String job =
        meet("host1") + " --host-count 2 -N 1 --max-restarts 1 --grace 0.1 --host-timeout 4s";
    Running stopped = convene("host2", job).script(RANK).start();
    Running head = convene("host1", job).script(RANK).start().awaitLines(2);
    stopped.signal("STOP");
    head.awaitStderr("for host2 to come back");

    assertThat(stopped.signal("CONT").finish().expect(125).stderr())
        .contains("lost the Head", "or it has given this host up")
        .doesNotContain("process there has ended");
    head.signal("TERM").finish().expect(143);
  }

  private String meet(String head) {
    return "--rendezvous " + head + ":" + port + " --secret-file secret";
  }

  private Command convene(String host, String words) {
    return inDirectory(host, "", words, "env");
  }

  /** The same with the host's own list of names as its /etc/hosts. */
  private Command withOwnNames(String host, String words) {
    return inDirectory(host, "mount --bind hosts /etc/hosts &&", words, "unshare", "--mount");
  }

  private Command inDirectory(String host, String first, String words, Object... wrapper) {
    return cluster
        .on(host, sandbox, wrapper)
        .script("cd $1 && shift && " + first + " PATH=$PWD:$PATH exec convene \"$@\"")
        .with(directory)
        .with((Object[]) words.split(" ", -1));
  }

  private String refusal(String host, String words) {
    return convene(host, words).run().expect(125).stderr();
  }

  private void awaitUp(String host) {
    Await.until(
        host + " to be up",
        () ->
            convene("host1", "pool status p").run().lines().stream()
                .anyMatch(line -> line.matches(" *" + host + " .* up")));
  }

  private void awaitListening(String host) {
    Await.until("a port on " + host, () -> !sockets(host, "listening").isEmpty());
  }

  /** The other hosts to which this test's processes on a host have a connection. */
  private List<String> peersOf(String host) {
    return sockets(host, "established").stream()
        .filter(line -> line.contains("10.91.0."))
        .map(line -> line.replaceAll(".*(10\\.91\\.0\\.\\d+).*", "$1"))
        .toList();
  }

  /** The lines of ss for the sockets of this test's commands. Other tests share the hosts. */
  private List<String> sockets(String host, String state) {
    String script =
        "ss -Htnp state $1 | while read -r line; do pid=${line##*pid=}"
            + "; [[ ! /proc/${pid%%,*}/cwd -ef $2 ]] || echo \"$line\"; done";
    return cluster.on(host, sandbox).script(script).with(state, directory).run().expect(0).lines();
  }

  private Path file(String host, String name) {
    return cluster.file(host, directory).resolve(name);
  }

  private void write(String host, String name, String text) {
    unchecked(() -> Files.writeString(file(host, name), text));
  }
}
