package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Path;
import java.util.List;

/** A cluster and a test's sandbox, with the commands that inspect and disturb its hosts. */
record ClusterFixture(Cluster cluster, Sandbox sandbox) {
  /** A rank that says it is up, and then waits for the file {@code go}. */
  static final String WAITS = "echo up; await go";

  /** A short timeout, so that a test can wait longer than it. */
  static final String HOST_TIMEOUT = "--host-timeout 3s";

  static ClusterFixture shared(Sandbox sandbox) {
    return new ClusterFixture(Cluster.shared(), sandbox);
  }

  Command convene(String words) {
    return cluster.convene(sandbox, words);
  }

  /** Runs a Bash script on a host, and gives its output. */
  String run(String host, String script) {
    return cluster
        .on(host, sandbox)
        .script("set -e; PATH+=:/usr/sbin\n" + script)
        .run()
        .expect(0)
        .stdout()
        .strip();
  }

  /** Has a host's firewall drop the packets that come in and match a rule of nftables. */
  void drop(String host, String rule) {
    run(
        host,
        "nft 'add table inet test; add chain inet test in { type filter hook input priority 0; };"
            + " add rule inet test in "
            + rule
            + " drop'");
  }

  /** Convene's only process on a host. */
  ProcessHandle conveneOn(String host) {
    List<ProcessHandle> found = cluster.processes(host, sandbox, "convene");
    assertThat(found).hasSize(1);
    return found.getFirst();
  }

  /** Sleeps for longer than the host timeout, since the passing of that time is what is tested. */
  void outlastHostTimeout() {
    sandbox.command("sleep", 6).run().expect(0);
  }

  /** Writes an executable script, and returns its path. */
  Path script(String name, String text) {
    return sandbox.writeProgram(name, "#!/bin/bash\n" + text);
  }

  void awaitNothingLeft() {
    cluster.awaitNothingLeft(sandbox);
  }
}
