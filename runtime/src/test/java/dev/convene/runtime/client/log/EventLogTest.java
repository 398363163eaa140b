package dev.convene.runtime.client.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class EventLogTest {
  @TempDir Path folder;

  private static List<String> lines(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .map(line -> line.replaceFirst("\"time\":\"\\d{4}-\\d\\d-\\d\\dT[\\d:.]{12}Z\"", "TIME"))
        .toList();
  }

  @Test
  void aJobOnTwoHostsGivesTheStoredSampleOfVersion1() throws Exception {
    Path file = folder.resolve("new/events.jsonl");
    EventLog log = EventLog.open(file.toString());
    Simulation simulation = new Simulation().hosts(2, 2).mapBy("node").events(log);
    simulation.at(Duration.ofSeconds(1), job -> job.forward(Signal.USR1));
    simulation.loseHost(1, Duration.ofSeconds(2));

    simulation.run(2, SimProcess::hang);
    log.gotSignal(Signal.TERM);
    log.close(Optional.of(new Failure.Unable("a \"quoted\"\ncause")));

    Path sample = Path.of(EventLogTest.class.getResource("version1.jsonl").toURI());
    assertThat(lines(file).getFirst())
        .startsWith("{\"version\":1,TIME,\"event\":\"pool-started\",\"host\":\"")
        .contains("\"pid\":" + ProcessHandle.current().pid());
    assertThat(lines(file).stream().skip(1)).containsExactlyElementsOf(lines(sample));
    assertThat(Files.getPosixFilePermissions(file)).hasSize(2);
  }

  @Test
  void aFullLogReplacesTheOneBefore() throws Exception {
    Path file = folder.resolve("events.jsonl");
    RotatingFile log = new RotatingFile(file.toString());
    byte[] half = new byte[RotatingFile.MAX_SIZE / 2];

    log.write(ByteBuffer.wrap(half));
    log.write(ByteBuffer.wrap(half));
    assertThat(folder.resolve("events.jsonl.1")).doesNotExist();
    for (int more = 0; more < 3; more++) {
      log.write(ByteBuffer.wrap(half));
    }

    assertThat(folder.toFile().list()).hasSize(2);
    assertThat(folder.resolve("events.jsonl.1")).hasSize(RotatingFile.MAX_SIZE);
    assertThat(file).hasSize(half.length);
  }

  @Test
  void aTornLastLineSpoilsNoLaterEvent() throws Exception {
    Path file = Files.writeString(folder.resolve("events.jsonl"), "{\"version\":1,\"ti");

    EventLog.open(file.toString()).close(Optional.empty());

    assertThat(lines(file)).hasSize(3).element(1).asString().startsWith("{\"version\":1,TIME");
  }

  @Test
  void eventsAreCountedAndDroppedWhileTheFileHangs() throws Exception {
    Path fifo = folder.resolve("fifo");
    assertThat(new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor()).isZero();
    // Opened for both, so that the open does not wait. Nothing is read until the pipe is full.
    try (RandomAccessFile reader = new RandomAccessFile(fifo.toFile(), "rw")) {
      EventLog log = EventLog.open(fifo.toString());
      for (int event = 0; event < 10_000; event++) {
        log.notice("x");
      }
      log.close(Optional.empty());

      long written = 0;
      long dropped = 0;
      var in =
          new BufferedReader(new InputStreamReader(new FileInputStream(reader.getFD()), UTF_8));
      for (String line = in.readLine(); !line.contains("pool-ended"); line = in.readLine()) {
        written += line.contains("pool-notice") ? 1 : 0;
        dropped +=
            line.contains("\"dropped\"")
                ? Long.parseLong(line.replaceAll(".*\"count\":(\\d+).*", "$1"))
                : 0;
      }
      assertThat(dropped).isPositive().isEqualTo(10_000 - written);
    }
  }

  @Test
  void aPathThatCannotBeWrittenIsNamed() {
    assertThatThrownBy(() -> EventLog.open(folder.toString()))
        .hasMessageContainingAll("cannot write to '/", "is a directory");
  }
}
