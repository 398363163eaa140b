package dev.convene.interop.dynamic;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Sandbox;

/** Where a test's jobs run. Each of two hosts has two slots, which are filled in order. */
enum Hosts {
  ONE,
  TWO;

  Command convene(Sandbox sandbox, String words) {
    return this == ONE
        ? sandbox.convene(words)
        : Cluster.shared().convene(sandbox, "-H host1:2,host2:2 " + words);
  }

  /** The host of the first two slots. */
  String first() {
    return this == ONE ? Host.NAME : "host1";
  }

  /** The host of the other two. */
  String second() {
    return this == ONE ? Host.NAME : "host2";
  }

  void assertNothingLeft(Sandbox sandbox) {
    if (this == ONE) {
      sandbox.assertNothingLeft();
    } else {
      Cluster.shared().awaitNothingLeft(sandbox);
    }
  }
}
