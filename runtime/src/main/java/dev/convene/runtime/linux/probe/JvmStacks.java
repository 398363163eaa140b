package dev.convene.runtime.linux.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.inspect.Frame;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The stack of a JVM's main thread, by HotSpot's attach protocol. That begins with a SIGQUIT, which
 * is sent only to a JVM that is seen to catch it. jcmd would do the same, at the cost of a JVM for
 * each rank.
 */
record JvmStacks(long deadline, IntConsumer quit) {
  private static final Pattern FRAME = Pattern.compile("\\s+at (\\S+?)\\((?:.*/)?(.*)\\)");
  private static final Pattern RUNTIME =
      Pattern.compile(
          "(java|javax|jdk|sun|com\\.sun|dev\\.convene\\.(comm|pmix|ranklog|buffer))\\..*");
  private static final long SIGQUIT_BIT = 1 << 2;
  private static final long POLL_NANOS = 5_000_000;

  /** From the inside out. The message of a failure is fit for users. */
  List<Frame> of(int pid) throws IOException {
    Path socket = Path.of("/proc/" + pid + "/root/tmp/.java_pid" + pid);
    String dump;
    try {
      dump = dump(socket);
    } catch (SocketException notListening) {
      Files.deleteIfExists(socket);
      summon(pid, socket);
      dump = dump(socket);
    }
    List<Frame> frames = new ArrayList<>();
    // Once main has returned, what keeps the JVM alive is a thread that is no daemon.
    String thread =
        dump.lines()
            .filter(
                line ->
                    line.matches("\".*\" #\\d+ .*")
                        && !line.contains(" daemon ")
                        && !line.startsWith("\"DestroyJavaVM\""))
            .findFirst()
            .orElse("\"main\"");
    dump.lines()
        .dropWhile(line -> !line.startsWith(thread))
        .takeWhile(line -> !line.isEmpty())
        .map(FRAME::matcher)
        .filter(Matcher::matches)
        .forEach(frame -> frames.add(frame(frame)));
    if (frames.isEmpty()) {
      throw new IOException("the JVM's main thread has ended, or has not begun");
    }
    return frames;
  }

  private static Frame frame(Matcher frame) {
    String method = frame.group(1);
    String simple = method.substring(method.lastIndexOf('.', method.lastIndexOf('.') - 1) + 1);
    return new Frame(
        simple,
        frame.group(2).contains(":") ? frame.group(2) : "",
        !RUNTIME.matcher(method).matches());
  }

  private void summon(int pid, Path socket) throws IOException {
    String status = ProcFiles.read(pid + "/status");
    String caught = ProcFiles.field(status, "SigCgt");
    if (caught.isEmpty() || (Long.parseUnsignedLong(caught, 16) & SIGQUIT_BIT) == 0) {
      throw new IOException("the JVM does not catch SIGQUIT, as under -Xrs, so it cannot be asked");
    } else if (ProcFiles.field(status, "State").startsWith("T")) {
      throw new IOException("the JVM is stopped");
    } else if ((ProcFiles.read(pid + "/cmdline") + ProcFiles.read(pid + "/environ"))
        .contains("+DisableAttachMechanism")) {
      throw new IOException("the JVM was started with -XX:+DisableAttachMechanism");
    }
    Path request = socket.resolveSibling(".attach_pid" + pid);
    Files.write(request, new byte[0]);
    try {
      quit.accept(pid);
      while (!Files.exists(socket)) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("the JVM did not answer in time");
        }
        LockSupport.parkNanos(POLL_NANOS);
      }
    } finally {
      Files.deleteIfExists(request);
    }
  }

  private String dump(Path socket) throws IOException {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      Thread reader = Thread.currentThread();
      CompletableFuture<Boolean> done =
          new CompletableFuture<Boolean>()
              .completeOnTimeout(false, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      var _ =
          done.thenAccept(
              inTime -> Optional.of(reader).filter(late -> !inTime).ifPresent(Thread::interrupt));
      try {
        channel.write(ByteBuffer.wrap("1\0threaddump\0\0\0\0".getBytes(UTF_8)));
        return RawText.decode(Channels.newInputStream(channel).readAllBytes());
      } catch (ClosedByInterruptException e) {
        throw new IOException("the JVM did not answer in time", e);
      } finally {
        done.complete(true);
      }
    }
  }
}
