package dev.convene.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.console.OutputStyle;
import dev.convene.runtime.console.Template;
import dev.convene.runtime.control.Call;
import dev.convene.runtime.control.Client;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.control.Server;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.link.Codec;
import dev.convene.runtime.linux.Lodge;
import dev.convene.runtime.linux.Streamless;
import dev.convene.runtime.tool.Tools;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A pool that outlives the command which starts it: a process of its own, in a session of its own.
 */
public final class Daemon {
  /** The argument that makes the command such a process. */
  public static final String FLAG = "--serve-pool";

  private static final String READY = "ready";
  private static final String REMARK = "remark ";

  /** What the new process reads on its stdin. */
  public record Charter(
      String name,
      Cluster cluster,
      Map<String, String> environment,
      String directory,
      boolean allowTools) {}

  private Daemon() {}

  /** Starts one with this launcher, and returns when all its hosts are up. */
  public static void start(String launcher, Charter charter, Consumer<String> remarks)
      throws JobException {
    Client.lodgeOf(charter.name());
    List<String> words = new ArrayList<>();
    try {
      // The launcher sets the JVM up for links if it sees an option that names hosts.
      String reach = charter.cluster().hosts().isEmpty() ? "--alone" : "--hosts";
      Process process = new ProcessBuilder(launcher, FLAG, reach).redirectErrorStream(true).start();
      // Its stdin stays open, so that it can tell if this process goes before it is ready.
      byte[] bytes = Codec.encode(Charter.class, charter);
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
    try (Client client = Client.connect(pool)) {
      return client.detach(
          tag ->
              new Call.Detach(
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
    Charter charter;
    try {
      charter =
          Codec.decode(
              Charter.class, new ByteReader(starter.readNBytes(Math.max(0, starter.readInt()))));
    } catch (IOException | MalformedException e) {
      throw new JobException(FLAG + " is for Convene's own use; see 'convene pool start'");
    }
    Streamless.leaveSession();
    CompletableFuture<Failure> end = new CompletableFuture<>();
    Runnable stop =
        () ->
            end.complete(
                new Failure.Unable("the pool " + RawText.quoted(charter.name()) + " was stopped"));
    new Interrupts((cause, signal) -> stop.run()).take();
    Lodge lodge =
        Lodge.claim(Client.lodgeOf(charter.name()))
            .orElseThrow(
                () ->
                    new JobException(
                        "the pool " + RawText.quoted(charter.name()) + " is running already"));
    Server server = null;
    Tools tools = null;
    try (lodge;
        Hub hub =
            Hub.open(
                charter.cluster(),
                true,
                charter.environment(),
                charter.directory(),
                text -> System.out.println(REMARK + text))) {
      server = new Server(hub, lodge, stop);
      Thread.ofPlatform()
          .name("convene-starter")
          .daemon()
          .start(() -> awaitBlessing(starter, stop));
      Engine.await(
          hub.status()
              .applyToEither(
                  end.thenCompose(cause -> CompletableFuture.failedFuture(new JobException(cause))),
                  status -> status));
      if (charter.allowTools()) {
        tools =
            new Tools(
                hub,
                charter.environment(),
                charter.directory(),
                text -> System.out.println(REMARK + text));
        tools.listen();
      }
      System.out.println(READY);
      hub.close(end.applyToEither(hub.broken(), cause -> cause).join());
    } finally {
      if (tools != null) {
        tools.close(Duration.ZERO);
      }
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
        Streamless.leaveStreams();
        return;
      }
    } catch (IOException expected) {
      // The starter has gone, as at the end of the stream.
    }
    stop.run();
  }
}
