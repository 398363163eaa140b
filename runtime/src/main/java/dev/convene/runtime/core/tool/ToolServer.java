package dev.convene.runtime.core.tool;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.runtime.core.exchange.MessageQuota;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.core.pmi.ClientConnection;
import dev.convene.runtime.core.pmi.ReceiveBuffer;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.plan.hosts.Hosts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's PMIx server for tools. It accepts their connections, and then each is served by a {@link
 * ToolProtocol}.
 *
 * <p>The order of messages is:
 *
 * <ol>
 *   <li>The tool finds the URI in the rendezvous file, and connects. It sends a {@link
 *       ToolHandshake}, and gets the server's name and its own. Or the tool has started this
 *       launcher, and {@link ParentTool} connects to it.
 *   <li>It sends requests. From a spawn, a pull, a push or the registration of an event handler on,
 *       it watches a job, and gets its events and its output: see {@link JobWatch}.
 *   <li>It leaves, which cancels the jobs that it spawned. Or the pool closes, and hangs up when
 *       the tool has been sent the ends of its jobs.
 * </ol>
 *
 * <p>Invariants: all of it runs on the Head's thread, and nothing waits for a tool. At most 64
 * connections are open, with those that have sent no handshake yet. Only this user can connect,
 * which {@link Sockets} checks.
 *
 * <p>Caveats: tools have a port of their own, so that the ranks' port never admits one. A handshake
 * is refused by closing the connection, because libpmix 4 and 5 take any status for a success.
 */
public final class ToolServer {
  /** How long a tool has to read its last messages when the pool closes. */
  public static final Duration FLUSH_LIMIT = Duration.ofSeconds(2);

  private static final int MAX_TOOLS = 64;

  /** Starts the jobs of tools. */
  public interface Submitter {
    /** Returns the action that cancels the job. {@code done} runs once, on the Head's thread. */
    Runnable submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done);
  }

  final Platform platform;
  final Head head;
  final Submitter submitter;
  final ToolSpecs specs;
  final MessageQuota messageQuota;

  /** The server's own PMIx name. */
  final Proc name;

  private final Consumer<String> notices;
  private final List<ClientConnection> accepted = new ArrayList<>();
  private final Map<ClientConnection, ToolProtocol> tools = new LinkedHashMap<>();

  /**
   * The reasons for refusals so far. Each is reported once, or any user of this host could flood
   * the terminal.
   */
  private final Set<String> refusals = new HashSet<>();

  private Sockets.@Nullable Listener listener;
  private Runnable closed = () -> {};
  private int namesGiven;

  /** The jobs of tools start with these variables, in this directory. */
  public ToolServer(
      Platform platform,
      Head head,
      Submitter submitter,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices) {
    this.platform = platform;
    this.head = head;
    this.submitter = submitter;
    this.notices = notices;
    specs = new ToolSpecs(platform, head, environment, directory);
    messageQuota =
        new MessageQuota(
            platform.memory(),
            platform.clock(),
            Patience.DEFAULT.stallAfter(),
            platform.host().name(),
            notices);
    // A tool names the launcher that it starts, as a launcher names a rank.
    String given =
        environment.containsKey(ParentTool.URI) ? environment.get("PMIX_NAMESPACE") : null;
    name = new Proc(given == null ? head.nameOf(0) : given, 0);
  }

  /** Lets this user's tools connect, and returns the server's URI. */
  public String listen() {
    listener = platform.sockets().listen(this::accept, this::notAccepted);
    return uriOn("").orElseThrow();
  }

  /**
   * The URI for tools on a host, or with no name on this one. No other host has a port for them.
   */
  Optional<String> uriOn(String host) {
    return listener != null && (host.isEmpty() || Hosts.isOwn(host, platform.host().name()))
        ? Optional.of(name.job() + ".0;tcp4://127.0.0.1:" + listener.port())
        : Optional.empty();
  }

  /** Hangs up on each tool once its jobs have ended, or after {@code limit}. Then runs done. */
  public void close(Duration limit, Runnable done) {
    if (listener != null) {
      listener.close();
    }
    accepted.stream().filter(each -> !tools.containsKey(each)).forEach(ClientConnection::hangUp);
    closed = done;
    tools.values().forEach(tool -> tool.close(limit));
    if (tools.isEmpty()) {
      done.run();
    }
  }

  /** Serves a tool whose handshake is over. {@code left} runs when its connection has closed. */
  ToolProtocol serve(ClientConnection client, Encoding encoding, Proc toolName, Runnable left) {
    ToolProtocol tool = new ToolProtocol(this, client, encoding, toolName);
    tools.put(client, tool);
    client.switchTo(tool);
    client.handOver(
        reason -> notices.accept("dropped a PMIx tool: " + reason),
        () -> {
          tools.remove(client);
          tool.left();
          left.run();
          if (tools.isEmpty()) {
            closed.run();
          }
        });
    return tool;
  }

  private void accept(Connection connection) {
    accepted.removeIf(client -> !client.isOpen());
    if (accepted.size() == MAX_TOOLS) {
      refuse("since " + MAX_TOOLS + " are connected, which is the limit");
      connection.close();
      return;
    }
    ClientConnection client = new ClientConnection(connection);
    accepted.add(client);
    client.handOver(reason -> notices.accept("refused a PMIx tool: " + reason), () -> {});
    client.requireHandshake(platform.clock());
    client.start(in -> handshake(client, in));
  }

  private boolean handshake(ClientConnection client, ReceiveBuffer in) {
    byte[] body = in.takePmixHandshake();
    if (body == null) {
      return false;
    }
    ToolHandshake hello = ToolHandshake.read(body).orElse(null);
    if (hello == null) {
      throw new MalformedException(
          "it is no tool, or its security module, encoding or buffer type is not supported");
    }
    Proc tool = hello.name().orElseGet(() -> new Proc(head.nameOf(0) + "-tool" + ++namesGiven, 0));
    client.send(hello.answer(tool, name));
    serve(client, hello.encoding(), tool, () -> {});
    return true;
  }

  /** A connection that only waits for a free file descriptor is not reported. */
  private void notAccepted(String warning) {
    if (warning.startsWith("refused")) {
      refuse("that is not this user's");
    }
  }

  private void refuse(String why) {
    if (refusals.add(why)) {
      notices.accept("refused a PMIx tool " + why);
    }
  }
}
