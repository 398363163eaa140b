package dev.convene.runtime.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.client.control.ControlRequest;
import dev.convene.runtime.client.control.ControlServer;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.Daemonize;
import dev.convene.runtime.os.RunDirectory;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A pool that outlives the command which starts it: a process of its own, in a session of its own.
 */
public final class PoolMain {
  /** The argument that makes the command such a process. */
  public static final String FLAG = "--serve-pool";

  private static final String READY = "ready";
  private static final String REMARK = "remark ";

  /** What the new process reads on its stdin. */
  public record Config(
      String name,
      Cluster cluster,
      Map<String, String> environment,
      String directory,
      boolean allowTools) {}

  private PoolMain() {}

  /** Starts one with this launcher, and returns when all its hosts are up. */
  public static void start(String launcher, Config config, Consumer<String> remarks)
      throws JobException {
    RemotePool.lodgeOf(config.name());
    List<String> words = new ArrayList<>();
    try {
      // The launcher sets the JVM up for links if it sees an option that names hosts.
      String reach = config.cluster().hosts().isEmpty() ? "--alone" : "--hosts";
      Process process = new ProcessBuilder(launcher, FLAG, reach).redirectErrorStream(true).start();
      // Its stdin stays open, so that it can tell if this process goes before it is ready.
      byte[] bytes = RecordCodec.encode(Config.class, config);
      process.getOutputStream().write(new ByteWriter().i32(bytes.length).bytes(bytes).toArray());
      process.getOutputStream().flush();
      BufferedReader said = process.inputReader(UTF_8);
      for (String line = said.readLine(); line != null; line = said.readLine()) {
        if (line.equals(READY)) {
          process.getOutputStream().write(1);
          process.getOutputStream().close();
          // Its end of this pipe closes when it has let go of all its streams.
          said.transferTo(Writer.nullWriter());
          return;
        } else if (line.startsWith(REMARK)) {
          remarks.accept(line.substring(REMARK.length()));
        } else {
          words.add(line.replaceFirst("^convene: ", ""));
        }
      }
    } catch (IOException e) {
      words.add("cannot start the pool's process: " + e.getMessage());
    }
    throw new JobException(
        words.isEmpty()
            ? "the pool's process ended before it was ready"
            : String.join("\n", words));
  }

  /**
   * Leaves a job with a pool, and returns its number there. Its output goes to files in this
   * directory.
   */
  public static int detach(String pool, JobSpec spec, OutputStyle style, String directory)
      throws JobException {
    Map<StreamName, Template> files = new EnumMap<>(StreamName.class);
    style.files().forEach((stream, name) -> files.put(stream, name.under(directory)));
    if (!Files.isWritable(Path.of("."))) {
      throw new JobException(
          "a detached job's output goes to "
              + RawText.quoted(directory)
              + ", which cannot be written");
    }
    JobSpec unattended =
        spec.streams(spec.streams().stdin(new Stdin(spec.streams().stdin().rank(), false)));
    try (RemotePool client = RemotePool.connect(pool)) {
      return client.detach(
          tag ->
              new ControlRequest.Detach(
                  tag,
                  unattended,
                  style.tag(),
                  style.stamped(),
                  files,
                  directory + "/convene-" + pool + "."));
    }
  }

  /** Runs the pool until it is stopped or has lost all its hosts. */
  public static int serve() throws JobException {
    DataInputStream starter = new DataInputStream(System.in);
    Config config;
    try {
      config =
          RecordCodec.decode(
              Config.class, new ByteReader(starter.readNBytes(Math.max(0, starter.readInt()))));
    } catch (IOException | MalformedException e) {
      throw new JobException(FLAG + " is for Convene's own use; see 'convene pool start'");
    }
    Daemonize.leaveSession();
    CompletableFuture<Failure> end = new CompletableFuture<>();
    Runnable stop =
        () ->
            end.complete(
                new Failure.Unable("the pool " + RawText.quoted(config.name()) + " was stopped"));
    new TerminationSignals((cause, signal) -> stop.run()).take();
    RunDirectory runDirectory =
        RunDirectory.claim(RemotePool.lodgeOf(config.name()))
            .orElseThrow(
                () ->
                    new JobException(
                        "the pool " + RawText.quoted(config.name()) + " is running already"));
    ControlServer server = null;

    try (runDirectory;
        LocalPool localPool =
            LocalPool.open(
                config.cluster(),
                true,
                config.environment(),
                config.directory(),
                text -> System.out.println(REMARK + text))) {
      server = new ControlServer(localPool, runDirectory, stop);
      Thread.ofPlatform()
          .name("convene-starter")
          .daemon()
          .start(() -> awaitBlessing(starter, stop));
      PoolBackend.await(
          localPool
              .status()
              .applyToEither(
                  end.thenCompose(cause -> CompletableFuture.failedFuture(new JobException(cause))),
                  status -> status));
      if (config.allowTools()) {
        new PoolTools(
                localPool,
                config.environment(),
                config.directory(),
                text -> System.out.println(REMARK + text))
            .listen();
      }
      System.out.println(READY);
      localPool.close(end.applyToEither(localPool.broken(), cause -> cause).join());
    } finally {

      // Last, since its callers take the end of their connections as word that nothing is left.
      if (server != null) {
        server.close();
      }
    }
    return 0;
  }

  private static void awaitBlessing(InputStream starter, Runnable stop) {
    try {
      if (starter.read() >= 0) {
        Daemonize.leaveStreams();
        return;
      }
    } catch (IOException expected) {
      // The starter has gone, as at the end of the stream.
    }
    stop.run();
  }
}
