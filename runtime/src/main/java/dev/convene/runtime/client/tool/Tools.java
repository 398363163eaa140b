package dev.convene.runtime.client.tool;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.RunDirectory;
import dev.convene.runtime.os.SocketOwners;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.text.Ranges;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's PMIx tools: those that find it by its rendezvous file, and the one that has started it.
 */
public final class Tools {
  /** The variable by which a tool tells the launcher that it starts where to call. */
  public static final String PARENT = "PMIX_LAUNCHER_RNDZ_URI";

  private static final String KEEPALIVE = "PMIX_KEEPALIVE_PIPE";
  private static final int MAX_TOOLS = 64;
  private static final Duration RETRY = Duration.ofMillis(100);

  private final Venue venue;
  private final Orders orders;
  private final Map<String, String> environment;
  private final Consumer<String> remarks;
  private final Proc server;
  private final Set<Audience> audiences = ConcurrentHashMap.newKeySet();
  private final Semaphore seats = new Semaphore(MAX_TOOLS);

  /** Each is said once, or anybody on this host could flood the user. */
  private final Set<String> refusals = ConcurrentHashMap.newKeySet();

  private final AtomicInteger named = new AtomicInteger();
  private final CompletableFuture<Failure> orphaned = new CompletableFuture<>();
  private @Nullable RunDirectory runDirectory;
  private @Nullable ServerSocketChannel listener;
  private volatile IntConsumer whenLaunched = job -> {};

  /** The jobs of tools start with these variables, in this directory. */
  public Tools(
      Venue venue, Map<String, String> environment, String directory, Consumer<String> remarks) {
    this.venue = venue;
    this.environment = environment;
    this.remarks = remarks;
    App any = App.of("any");
    orders =
        new Orders(
            venue,
            new App(
                any.command(),
                any.ranks(),
                Environment.inheriting(environment),
                directory,
                List.of(),
                List.of(),
                any.set()));
    // A tool names the launcher that it starts, as it would a rank.
    String own = venue.nameOf(0);
    server =
        new Proc(
            environment.containsKey(PARENT) ? environment.getOrDefault("PMIX_NAMESPACE", own) : own,
            0);
  }

  /** Lets this user's tools connect. libpmix finds the file by a search of the temporary folder. */
  public void listen() throws JobException {
    long pid = ProcessHandle.current().pid();
    RunDirectory folder =
        RunDirectory.claim("tools." + pid)
            .orElseThrow(() -> new JobException("the folder for tools is taken"));
    runDirectory = folder;
    try {
      ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.INET);
      listener = channel;
      channel.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      String text =
          String.join(
              "\n",
              server.job() + ".0;tcp4://127.0.0.1:" + channel.socket().getLocalPort(),
              Handshake.VERSION,
              Long.toString(pid),
              Integer.toUnsignedString(SocketOwners.user())
                  + ":"
                  + Integer.toUnsignedString(SocketOwners.group()),
              Instant.now() + "\n");
      Path draft = Files.writeString(Path.of(folder.shortPath(), "draft"), text);
      String host = Invocation.hostName().split("\\.", 2)[0];
      Files.move(
          draft,
          draft.resolveSibling("pmix." + host + ".tool." + pid),
          StandardCopyOption.ATOMIC_MOVE);
      start(() -> accept(channel));
    } catch (IOException e) {
      throw new JobException("cannot listen for tools: " + e.getMessage());
    }
    remarks.accept("PMIx tools can connect to pid " + pid);
  }

  /**
   * Calls the tool that has started this launcher, if one has, and waits for its word to launch.
   */
  public JobSpec directed(JobSpec spec) throws JobException {
    String uri = environment.get(PARENT);
    if (uri == null) {
      return spec;
    }
    Parent tool = Parent.call(uri, server);
    Audience audience = new Audience(tool.cable(), Encoding.VARIABLE, tool.name(), server, orders);
    int pipe = Ranges.number(environment.getOrDefault(KEEPALIVE, ""));
    if (pipe > 2) {
      venue.whenClosed(
          pipe,
          () -> {
            Failure cause = new Failure.Unable("the tool that started this launcher has ended");
            audience.released.completeExceptionally(new JobException(cause));
            orphaned.complete(cause);
          });
    }
    JobSpec directed = Orders.directed(spec, tool.directives());
    whenLaunched = job -> audience.launched(job, directed);
    start(() -> serve(audience, tool.early()));
    PoolBackend.await(audience.released);
    return directed;
  }

  /** Tells that tool of the job which it has asked for. Call it before the job's ranks start. */
  public void launched(int job) {
    whenLaunched.accept(job);
  }

  /** Completes if that tool ends. */
  public CompletableFuture<Failure> orphaned() {
    return orphaned;
  }

  /** Hangs up, once the tools have heard of the end of their jobs or the time is over. */
  public void close(Duration patience) {
    try {
      if (listener != null) {
        listener.close();
      }
    } catch (IOException expected) {
      // The descriptor is free all the same.
    }
    if (runDirectory != null) {
      runDirectory.close();
    }
    CompletableFuture.allOf(
            audiences.stream().map(Audience::told).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    audiences.forEach(Audience::close);
  }

  private void accept(ServerSocketChannel channel) {
    while (channel.isOpen()) {
      try {
        admit(channel.accept().socket());
      } catch (IOException | SystemException outOfDescriptorsOrClosed) {
        LockSupport.parkNanos(RETRY.toNanos());
      }
    }
  }

  private void admit(Socket socket) throws IOException {
    boolean admitted = false;
    try {
      if (!SocketOwners.isOwn(socket)) {
        refuse("that is not this user's");
      } else if (!seats.tryAcquire()) {
        refuse("since " + MAX_TOOLS + " are connected, which is the limit");
      } else {
        start(() -> greet(socket));
        admitted = true;
      }
    } finally {
      if (!admitted) {
        socket.close();
      }
    }
  }

  private void refuse(String why) {
    if (refusals.add(why)) {
      remarks.accept("refused a PMIx tool " + why);
    }
  }

  private void greet(Socket socket) {
    try (socket) {
      Cable cable = new Cable(socket);
      ToolHandshake hello =
          ToolHandshake.read(cable.read(Handshake.length(cable.read(Header.SIZE)))).orElse(null);
      if (hello == null) {
        // No status is sent, because a tool on libpmix 4 or 5 takes any for a welcome.
        cable.close();
        throw new MalformedException(
            "it is no tool, or its security module, encoding or buffer type is not supported");
      }
      Proc tool =
          hello
              .name()
              .orElseGet(() -> new Proc(venue.nameOf(0) + "-tool" + named.incrementAndGet(), 0));
      cable.write(hello.answer(tool, server));
      serve(new Audience(cable, hello.encoding(), tool, server, orders), List.of());
    } catch (IOException | MalformedException e) {
      remarks.accept("refused a PMIx tool: " + e.getMessage());
    } finally {
      seats.release();
    }
  }

  private void serve(Audience audience, List<Cable.Letter> early) {
    audiences.add(audience);
    try {
      audience.serve(early, remarks);
    } finally {
      audiences.remove(audience);
    }
  }

  private static void start(Runnable work) {
    Thread.ofPlatform().name("convene-tool").daemon().start(work);
  }
}
