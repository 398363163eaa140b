package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** A simulated rank's PMI-1 library. */
public final class SimPmi {
  private final SimSocket socket;
  private final String kvsName;

  public SimPmi(SimProcess process) {
    socket = process.connect();
    assertThat(ask("initack pmiid=" + process.environment().get("PMI_ID")))
        .isEqualTo("cmd=initack");
    assertThat(List.of(socket.readLine(), socket.readLine(), socket.readLine()))
        .contains("cmd=set rank=" + process.rank());
    assertThat(ask("init pmi_version=1 pmi_subversion=1")).endsWith("rc=0");
    kvsName = ask("get_my_kvsname").replace("cmd=my_kvsname ", "");
  }

  public SimSocket socket() {
    return socket;
  }

  public String ask(String command) {
    socket.write("cmd=" + command + "\n");
    return socket.readLine();
  }

  public String put(String key, String value) {
    return ask("put " + kvsName + " key=" + key + " value=" + value);
  }

  public String get(String key) {
    return ask("get " + kvsName + " key=" + key).replace("cmd=get_result rc=0 value=", "");
  }

  public void barrier() {
    assertThat(ask("barrier_in")).isEqualTo("cmd=barrier_out");
  }

  /** Returns 0, to be the program's last statement. */
  public int finish() {
    assertThat(ask("finalize")).isEqualTo("cmd=finalize_ack");
    return 0;
  }
}
