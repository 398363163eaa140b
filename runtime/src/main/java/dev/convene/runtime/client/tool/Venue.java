package dev.convene.runtime.client.tool;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A pool, as tools need it. Any thread may use it. */
public interface Venue extends PoolBackend {
  /** What PMIx calls the job with this number. Number 0 stands for the server. */
  String nameOf(int job);

  /** The jobs that have ranks. */
  CompletableFuture<List<Message.Launch>> launches();

  default List<Message.Launch> jobs() throws JobException {
    return PoolBackend.await(launches());
  }

  /** The one that PMIx calls so. */
  default Message.Launch job(String name) throws JobException {
    return jobs().stream()
        .filter(job -> job.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new JobException("there is no job " + RawText.quoted(name)));
  }

  /** Runs an action when the other end of a pipe that this process has inherited is closed. */
  void whenClosed(int descriptor, Runnable action);
}
