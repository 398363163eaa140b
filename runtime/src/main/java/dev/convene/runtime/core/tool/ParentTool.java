package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.core.pmi.ClientConnection;
import dev.convene.runtime.core.pmi.ReceiveBuffer;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tool that has started this launcher.
 *
 * <p>The launcher connects to the tool and sends a handshake, as if it were the client. It asks for
 * the description of its own job, which holds the launch directives. Then the roles change on the
 * same connection: the tool is served as any other, and releases the launcher by an event.
 */
public final class ParentTool {
  /** The variable by which a tool tells the launcher that it starts where to connect. */
  public static final String URI = "PMIX_LAUNCHER_RNDZ_URI";

  private static final Pattern URI_FORM =
      Pattern.compile(
          "([^;]*)\\.(\\d{1,9});tcp4://(127(?:\\.(?:25[0-5]|2[0-4]\\d|[01]?\\d?\\d)){3}):(\\d{1,5})");

  /** Far from the tags of the tool's own requests. */
  private static final int DESCRIBE_TAG = 1 << 30;

  private static final int MAX_EARLY = 64;

  private final ToolServer server;
  private final Matcher uri;
  private final JobSpec spec;
  private final Consumer<JobSpec> released;
  private final Consumer<Failure> failed;

  /** The tool's requests that came before the description. */
  private final List<ReceiveBuffer.PmixMessage> early = new ArrayList<>();

  private @Nullable ToolProtocol tool;

  /**
   * Only the first call of either callback counts.
   *
   * @param released takes the command line's job, as the tool's directives have changed it
   */
  public ParentTool(
      ToolServer server,
      String uri,
      JobSpec spec,
      Consumer<JobSpec> released,
      Consumer<Failure> failed)
      throws JobException {
    this.server = server;
    this.uri = URI_FORM.matcher(uri);
    this.spec = spec;
    this.released = released;
    this.failed = failed;
    if (!this.uri.matches() || Integer.parseInt(this.uri.group(4)) > 0xffff) {
      String form = " must be like 'tool.0;tcp4://127.0.0.1:5000', on this host's loopback, not ";
      throw new JobException(URI + form + RawText.quoted(uri));
    }
  }

  /** Connects to the tool, as this user and group. */
  public void connect(int uid, int gid) {
    ByteWriter address = new ByteWriter();
    Stream.of(uri.group(3).split("\\.")).forEach(part -> address.u8(Integer.parseInt(part)));
    Consumer<Connection> connected =
        connection -> {
          ClientConnection client = new ClientConnection(connection);
          client.handOver(this::unreachable, () -> {});
          client.requireHandshake(server.platform.clock());
          client.send(ToolHandshake.ofLauncher(server.name, uid, gid));
          client.start(in -> awaitWelcome(client, in));
        };
    Sockets sockets = server.platform.sockets();
    sockets.connect(
        address.toArray(), Integer.parseInt(uri.group(4)), connected, this::unreachable);
  }

  /** Has the tool watch the command line's job, which the Head has just accepted. */
  public void accepted(int job) {
    ToolProtocol parent = requireNonNull(tool);
    parent.commandJob = job;
    server.platform.clock().soon(() -> parent.watch(job));
  }

  private boolean awaitWelcome(ClientConnection client, ReceiveBuffer in) {
    if (in.size() < Integer.BYTES) {
      return false;
    }
    Status status = new Status(new ByteReader(in.peek(Integer.BYTES)).i32());
    if (!status.isSuccess()) {
      throw new MalformedException("it answers: " + status);
    } else if (in.take(Integer.BYTES, ToolHandshake.ANSWER_SIZE) == null) {
      return false;
    }
    client.send(DESCRIBE_TAG, new PmixRequest.Describe().toArray(Encoding.VARIABLE));
    client.switchTo(more -> awaitDescription(client, more));
    return true;
  }

  private boolean awaitDescription(ClientConnection client, ReceiveBuffer in) {
    ReceiveBuffer.PmixMessage message = in.takePmixMessage();
    if (message == null) {
      return false;
    } else if (message.tag() == DESCRIBE_TAG) {
      serve(client, JobInfo.read(new Unpacker(message.body(), Encoding.VARIABLE)));
    } else if (early.size() == MAX_EARLY) {
      throw new MalformedException("it does not describe the launch");
    } else {
      early.add(message);
    }
    return true;
  }

  private void serve(ClientConnection client, JobInfo description) {
    Value directives = description.jobKeys().getOrDefault(PMIX_LAUNCH_DIRECTIVES, new Value.None());
    try {
      JobSpec directed = server.specs.directed(spec, Directives.of(directives));
      Proc name = new Proc(uri.group(1), Integer.parseInt(uri.group(2)));
      Runnable left = () -> fail("the tool has left without releasing the launcher");
      tool = server.serve(client, Encoding.VARIABLE, name, left);
      tool.launcherReleased = () -> released.accept(directed);
      early.forEach(tool::receive);
    } catch (JobException e) {
      failed.accept(e.failure());
      client.hangUp();
    }
  }

  private void unreachable(String reason) {
    fail("cannot reach the tool that " + URI + " names: " + reason);
  }

  private void fail(String message) {
    failed.accept(new Failure.Unable(message));
  }
}
