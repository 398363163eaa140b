package dev.convene.cli.batch;

import dev.convene.fuzz.TextTarget;
import java.io.IOException;
import java.util.List;

/** The times in scontrol's description of a job. */
public final class SlurmTimes implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of("JobId=7 JobName=a\n   RunTime=00:01:02 TimeLimit=2-03:00:00 TimeMin=N/A\n");
  }

  @Override
  public boolean read(String text) {
    try {
      return StopBefore.times("7", text).isPresent();
    } catch (IOException refusal) {
      return false;
    }
  }
}
