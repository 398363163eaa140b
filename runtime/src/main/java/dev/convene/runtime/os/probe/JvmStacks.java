package dev.convene.runtime.os.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The stack of a JVM's main thread, by HotSpot's attach protocol. That begins with a SIGQUIT, which
 * is sent only to a JVM that is seen to catch it. jcmd would do the same, at the cost of a JVM for
 * each rank.
 */
record JvmStacks(long deadline, ObjIntConsumer<Signal> kill) {
  private static final Pattern FRAME = Pattern.compile("\\s+at (\\S+?)\\((?:.*/)?(.*)\\)");
  private static final Pattern RUNTIME =
      Pattern.compile(
          "(java|javax|jdk|sun|mpi|com\\.sun|dev\\.convene\\.(comm|pmix|ranklog|buffer|runtime\\.source))\\..*");
  private static final String LATE = "the JVM did not answer in time";
  private static final long SIGQUIT_BIT = 1 << 2;
  private static final long POLL_NANOS = 5_000_000;

  /** The frames, innermost first. An exception's message is meant for users. */
  List<StackFrame> of(int pid) throws IOException {
    if (ProcStat.of(pid).filter(ProcStat::isStopped).isPresent()) {
      throw new IOException("the JVM is stopped");
    }
    Path socket = Path.of("/proc/" + pid + "/root/tmp/.java_pid" + pid);
    String dump;
    try {
      dump = dump(pid, socket);
    } catch (SocketException notListening) {
      Files.deleteIfExists(socket);
      startAttachListener(pid, socket);
      dump = dump(pid, socket);
    }
    List<StackFrame> frames = new ArrayList<>();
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
        .limit(NativeStacks.MAX_FRAMES)
        .forEach(frame -> frames.add(frame(frame)));
    if (frames.isEmpty()) {
      throw new IOException("the JVM's main thread has ended, or has not begun");
    }
    return frames;
  }

  private static StackFrame frame(Matcher frame) {
    String method = frame.group(1);
    String simple = method.substring(method.lastIndexOf('.', method.lastIndexOf('.') - 1) + 1);
    return StackFrame.of(simple, frame.group(2), "", !RUNTIME.matcher(method).matches());
  }

  private void startAttachListener(int pid, Path socket) throws IOException {
    String caught = ProcFiles.field(ProcFiles.read(pid + "/status"), "SigCgt");
    if (caught.isEmpty() || (Long.parseUnsignedLong(caught, 16) & SIGQUIT_BIT) == 0) {
      throw new IOException("the JVM does not catch SIGQUIT, so it cannot be asked");
    } else if (JvmOptions.of(pid).contains("+DisableAttachMechanism")) {
      throw new IOException("the JVM was started with -XX:+DisableAttachMechanism");
    }
    checkTime();
    // Without this file, SIGQUIT makes the JVM print its threads. So the file stays until the
    // socket appears.
    Path request = Files.write(socket.resolveSibling(".attach_pid" + pid), new byte[0]);
    kill.accept(Signal.QUIT, pid);
    while (!Files.exists(socket)) {
      checkTime();
      LockSupport.parkNanos(POLL_NANOS);
    }
    Files.deleteIfExists(request);
  }

  private void checkTime() throws IOException {
    if (System.nanoTime() - deadline > 0) {
      throw new IOException(LATE);
    }
  }

  private String dump(int pid, Path socket) throws IOException {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      if (!Files.getOwner(socket).equals(Files.getOwner(Path.of("/proc/" + pid)))) {
        throw new IOException("another user has taken the name of the JVM's socket in /tmp");
      }
      CompletableFuture.delayedExecutor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
          .execute(() -> close(channel));
      channel.write(ByteBuffer.wrap("1\0threaddump\0\0\0\0".getBytes(UTF_8)));
      return RawText.decode(Channels.newInputStream(channel).readAllBytes());
    } catch (ClosedChannelException e) {
      throw new IOException(LATE, e);
    }
  }

  private static void close(SocketChannel channel) {
    try {
      channel.close();
    } catch (IOException expected) {
      // The descriptor is free all the same.
    }
  }
}
