package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.os.RunDirectory;
import dev.convene.runtime.os.SlurmJobDirectories;
import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds this user's pools on this host by their run directories, and connects to them. */
public final class RunningPools {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_-]{0,63}");

  private static final String LAUNCHER = "the job's launcher";

  /** A command opens its control socket a moment after its ranks have started. */
  private static final long SOCKET_WAIT_MILLIS = 2000;

  private static final long POLL_MILLIS = 10;

  private RunningPools() {}

  /** The name of a lasting pool's run directory. It throws if {@code pool} is no valid name. */
  static String directoryOf(String pool) throws JobException {
    checkName(pool);
    return PoolKind.LASTING.prefix + pool;
  }

  public static void checkName(String pool) throws JobException {
    if (!NAME.matcher(pool).matches()) {
      throw new JobException(
          RawText.quoted(pool) + " cannot name a pool; use up to 64 letters, digits, - and _");
    } else if (pool.matches("\\d+(-\\d+)?")) {
      throw new JobException(
          RawText.quoted(pool)
              + " cannot name a pool, since jobs go by such numbers; put a letter before it");
    }
  }

  /** The names of this user's lasting pools on this host. */
  public static List<String> lasting() {
    return RunDirectory.names(PoolKind.LASTING.prefix);
  }

  /**
   * Connects to every pool of this user on this host whose name starts with {@code start}. A pool
   * with no name goes by the id of its process.
   */
  public static Map<String, RemotePool> all(String start) {
    awaitSocket(start);
    Map<String, RemotePool> all = new LinkedHashMap<>();
    for (PoolKind kind : PoolKind.values()) {
      for (String rest : RunDirectory.names(kind.prefix + start)) {
        RunDirectory.find(kind.prefix + start + rest)
            .flatMap(path -> RemotePool.tryConnect(kind, path, LAUNCHER))
            .ifPresent(pool -> all.put(start + rest, pool));
      }
    }
    return all;
  }

  /** Whether {@link #all} has a pool of this name. */
  public static boolean exists(String name) {
    awaitSocket(name);
    return directories(name).findAny().isPresent();
  }

  /** Whether this is the id of a process of Convene's. */
  public static boolean isConvene(String pid) {
    return pid.matches("\\d{1,9}")
        && ProcessHandle.of(Long.parseLong(pid))
            .flatMap(process -> process.info().command())
            .filter(program -> program.contains("/bin/convene"))
            .isPresent();
  }

  /** A script may name a command that it has only just started. */
  private static void awaitSocket(String name) {
    for (long waited = 0; waited < SOCKET_WAIT_MILLIS && isConvene(name); waited += POLL_MILLIS) {
      if (directories(name).anyMatch(path -> new File(path, ControlServer.SOCKET).exists())) {
        return;
      }
      LockSupport.parkNanos(POLL_MILLIS * 1_000_000);
    }
  }

  private static Stream<String> directories(String name) {
    return Stream.of(PoolKind.values())
        .flatMap(kind -> RunDirectory.find(kind.prefix + name).stream());
  }

  /** Connects to every pool of this user on this host that has this SLURM_JOB_ID. */
  public static Map<String, RemotePool> ofSlurmJob(String jobId) {
    Map<String, RemotePool> all = new LinkedHashMap<>();
    SlurmJobDirectories.find(jobId)
        .forEach(
            (directory, path) ->
                PoolKind.of(directory)
                    .flatMap(kind -> RemotePool.tryConnect(kind, path, LAUNCHER))
                    .ifPresent(pool -> all.put(pool.kind().poolName(directory), pool)));
    return all;
  }

  /** Connects to a lasting pool. */
  public static RemotePool connect(String pool) throws JobException {
    NativeLibrary.require();
    String description = "pool " + RawText.quoted(pool);
    Optional<RemotePool> found =
        RunDirectory.find(directoryOf(pool))
            .flatMap(path -> RemotePool.tryConnect(PoolKind.LASTING, path, "the " + description));
    if (found.isEmpty()) {
      throw new JobException(
          "there is no "
              + description
              + " of yours on this host, with this TMPDIR; 'convene pool start "
              + pool
              + "' starts one");
    }
    return found.get();
  }
}
