package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.wire.Handshake;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.ToolAccess;
import dev.convene.runtime.core.tool.ParentTool;
import dev.convene.runtime.core.tool.ToolServer;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.RunDirectory;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Ranges;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Connects a {@link ToolServer} to this process: to its pool, its rendezvous file and the
 * keep-alive pipe of a tool that has started it. The methods are for the main thread, and wait for
 * the pool's.
 */
final class PoolTools {
  /** How the name of the rendezvous file's directory starts. */
  static final String DIRECTORY_PREFIX = "tools.";

  private final LocalPool pool;
  private final EventLoop loop;
  private final Map<String, String> environment;
  private final Consumer<String> notices;
  private final ToolServer server;
  private @Nullable RunDirectory folder;
  private @Nullable SystemServerLink systemLink;
  private @Nullable ParentTool parent;

  /** The jobs of tools start with these variables, in this directory. */
  PoolTools(
      LocalPool pool, Map<String, String> environment, String directory, Consumer<String> notices) {
    this.pool = pool;
    this.environment = environment;
    this.notices = notices;
    loop = pool.linux().loop();
    server =
        new ToolServer(
            pool.linux().platform(), pool.head, this::submit, environment, directory, notices);
    pool.beforeStop = () -> close(Duration.ZERO);
  }

  /**
   * Lets this user's tools connect. libpmix finds the file by a search of the temporary directory.
   */
  void listen(ToolAccess access) throws JobException {
    long pid = ProcessHandle.current().pid();
    folder =
        RunDirectory.claim(DIRECTORY_PREFIX + pid)
            .orElseThrow(() -> new JobException("the directory for tools is taken"));
    String owner =
        Integer.toUnsignedString(Invocation.user())
            + ":"
            + Integer.toUnsignedString(Invocation.group());
    String host = Invocation.hostName().split("\\.", 2)[0];
    String name = "pmix." + host + ".tool." + pid;
    try {
      String uri = CompletableFuture.supplyAsync(server::listen, loop::soon).join();
      List<String> lines = List.of(uri, Handshake.VERSION, "" + pid, owner, "" + Instant.now());
      Path draft = Files.write(Path.of(folder.shortPath(), "draft"), lines);
      Files.move(draft, draft.resolveSibling(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException | CompletionException e) {
      Throwable cause = e instanceof CompletionException ? e.getCause() : e;
      throw new JobException("cannot listen for tools: " + requireNonNull(cause).getMessage());
    }
    if (access == ToolAccess.SYSTEM_SERVER) {
      systemLink = SystemServerLink.create(Path.of(folder.path(), name), host, environment);
    }
    notices.accept("PMIx tools can connect to pid " + pid);
  }

  /**
   * If a tool has started this launcher, waits until it releases the launcher.
   *
   * @param orphaned is told if that tool ends
   * @return the job as the tool's directives have changed it
   */
  JobSpec awaitParent(JobSpec spec, Consumer<Failure> orphaned) throws JobException {
    String uri = environment.get(ParentTool.URI);
    if (uri == null) {
      return spec;
    }
    CompletableFuture<JobSpec> released = new CompletableFuture<>();
    Consumer<Failure> failed = cause -> released.completeExceptionally(new JobException(cause));
    ParentTool tool = new ParentTool(server, uri, spec, released::complete, failed);
    parent = tool;
    Threads.unawaited(pool.broken().thenAccept(failed));
    loop.soon(() -> tool.connect(Invocation.user(), Invocation.group()));
    int pipe = Ranges.number(environment.getOrDefault("PMIX_KEEPALIVE_PIPE", ""));
    if (pipe > 2) {
      Failure cause = new Failure.Unable("the tool that started this launcher has ended");
      loop.soon(() -> pool.linux().whenClosed(pipe, () -> failed.andThen(orphaned).accept(cause)));
    }
    return PoolBackend.await(released);
  }

  /** Call this on the pool's thread, when the Head accepts the job of the command line. */
  void accepted(int job) {
    if (parent != null) {
      parent.accepted(job);
    }
  }

  /**
   * Hangs up on the tools, once they have been sent the ends of their jobs or the limit has passed.
   */
  void close(Duration limit) {
    pool.beforeStop = () -> {};
    if (systemLink != null) {
      systemLink.remove();
    }
    if (folder != null) {
      folder.close();
    }
    CompletableFuture<Boolean> closed = new CompletableFuture<>();
    loop.soon(() -> server.close(limit, () -> closed.complete(true)));
    // If the pool's thread has died, nothing completes it.
    closed
        .completeOnTimeout(
            false, limit.plus(ToolServer.FLUSH_LIMIT).toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private Runnable submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done) {
    Job job = pool.submit(spec, observer);
    Threads.unawaited(job.result().thenAccept(result -> loop.soon(() -> done.accept(result))));
    return job::cancel;
  }
}
