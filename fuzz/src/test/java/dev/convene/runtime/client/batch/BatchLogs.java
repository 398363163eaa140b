package dev.convene.runtime.client.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.fuzz.FuzzTarget;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A batch's log. If it is taken at all, then a line that is added to it must be found again. */
public final class BatchLogs implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    return List.of(
        """
        {"version":1,"line":1,"words":["-n","1","x"],"occurrence":1,"attempt":1,"status":0,"seconds":0.1}
        {"version":1,"line":2,"words":["y"],"occurrence":2,"status":3,"message":"no","more":{"a":[1]}}
        {"version":1,"line":3,"words":["z","{A}"],"values":{"A":"02","B":"y"},"occurrence":1,"status":0}
        {"version":1,"li"""
            .getBytes(UTF_8));
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    Path file = Files.write(Files.createTempFile("batch", ".log"), input);
    try {
      Sweep sweep = sweep();
      TextFile.Line line = new TextFile.Line("f", 1, List.of("added"));
      BatchJob job = new BatchJob(line, sweep.combination(3, sweep.namesFor(line.words())), 1);
      JobResult passed = new JobResult(Optional.empty(), List.of(), false);
      try (BatchLog log = BatchLog.open(file.toString(), sweep)) {
        log.add(
            new BatchLog.Entry(
                job,
                Optional.empty(),
                1,
                passed,
                Duration.ZERO,
                Optional.empty(),
                Optional.empty()));
      } catch (JobException refusal) {
        return false;
      }
      try (BatchLog log = BatchLog.open(file.toString(), sweep)) {
        if (!log.hasPassed(job)) {
          throw new AssertionError("the added line is lost");
        }
        return true;
      } catch (JobException e) {
        throw new AssertionError("the added line has spoiled the log", e);
      }
    } finally {
      Files.delete(file);
    }
  }

  private static Sweep sweep() {
    try {
      return Sweep.of(
          List.of(Sweep.parseAxis("", "A=01..10"), Sweep.parseAxis("", "B=x,y")), List.of());
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }
}
