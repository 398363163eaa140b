package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.probe.Probe;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts processes with {@code posix_spawn}, free of all that a JVM would pass on: each has only
 * its three streams, default signals, an empty mask and the user's file limit.
 */
final class Spawner implements Processes {
  private static final int SETPGROUP = 2;
  private static final int SETSIGDEF = 4;
  private static final int SETSIGMASK = 8;
  private static final int SIGSET_SIZE = 128;

  private final EventLoop loop;
  private final ResourceLimits limits = new ResourceLimits();
  private final ProcessGroups groups = new ProcessGroups();
  private final NativeMemory attributes = new NativeMemory(512);
  private final NativeMemory actions = new NativeMemory(256);
  private final NativeMemory pid = new NativeMemory(Integer.BYTES);
  private final int nothing = Descriptors.open("/dev/null", Descriptors.O_RDONLY, 0);
  private final SpawnGuard spawnGuard;
  private @Nullable Probe probe;

  Spawner(EventLoop loop) {
    this.loop = loop;
    byte[] everySignal = new byte[SIGSET_SIZE];
    Arrays.fill(everySignal, (byte) -1);
    Libc.POSIX_SPAWNATTR_INIT.must(attributes.address());
    Libc.POSIX_SPAWNATTR_SETSIGDEFAULT.must(
        attributes.address(), NativeMemory.scratch().put(0, everySignal, 0, SIGSET_SIZE).address());
    Libc.POSIX_SPAWNATTR_SETFLAGS.must(attributes.address(), SETPGROUP | SETSIGDEF | SETSIGMASK);
    spawnGuard = new SpawnGuard(loop, attributes);
  }

  ProcessGroups children() {
    return groups;
  }

  @Override
  public void reserve(int count) throws JobException {
    limits.makeRoomFor(groups.count() + count);
  }

  @Override
  public Program prepare(ProgramSpec programSpec) throws JobException {
    String directory = programSpec.directory();
    if (!FileStatus.of(directory).map(FileStatus::isDirectory).orElse(false)) {
      throw new JobException(
          "the working directory '" + RawText.printable(directory) + "' does not exist");
    }
    List<String> words =
        JvmProgram.expand(programSpec.command(), directory, programSpec.environment());
    Executable executable = Executable.find(words.getFirst(), programSpec);
    List<String> wrapped = limits.wrapper(programSpec.limits());
    if (wrapped.isEmpty()) {
      return new Prepared(executable, words, programSpec, 1);
    }
    wrapped.add(executable.path());
    wrapped.addAll(words.subList(1, words.size()));
    return new Prepared(
        Executable.find(
            wrapped.getFirst(), new ProgramSpec(wrapped, Map.of(), "/", List.of(), Limits.NONE)),
        wrapped,
        programSpec,
        2);
  }

  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest inspectRequest, Consumer<Inspection> done) {
    if (probe == null) {
      probe = new Probe((signal, process) -> Libc.KILL.call(process, signal.number()));
    }
    probe.inspect(ranks, inspectRequest, inspection -> loop.soon(() -> done.accept(inspection)));
  }

  void close() {
    groups.killAll();
    spawnGuard.stop();
    Descriptors.close(nothing);
  }

  private final class Prepared implements Program {
    private final Executable executable;
    private final List<String> words;
    private final CStrings arguments;
    private final CStrings environment;
    private final ProgramSpec programSpec;

    /** The number of execs up to the program itself: 2 if prlimit runs it. */
    private final int execs;

    Prepared(Executable executable, List<String> words, ProgramSpec programSpec, int execs) {
      this.execs = execs;
      this.executable = executable;
      this.words = words;
      this.arguments = new CStrings(words);
      this.environment = new CStrings(spawnGuard.marked(programSpec.environment()));
      this.programSpec = programSpec;
    }

    @Override
    public Child start(StartOptions start, Consumer<Exit> exited) throws JobException {
      spawnGuard.start();
      if (start.cpus().isEmpty()) {
        return spawn(start, exited);
      }
      CpuSet own = Cpus.affinity();
      int errno = Cpus.bind(start.cpus());
      if (errno < 0) {
        throw new JobException(
            "cannot bind rank "
                + start.rank()
                + " to CPUs "
                + start.cpus()
                + ": "
                + Errno.describe(errno));
      }
      try {
        return spawn(start, exited);
      } finally {
        Cpus.bind(own);
      }
    }

    private Child spawn(StartOptions start, Consumer<Exit> exited) throws JobException {
      ChildPipes pipes = ChildPipes.open(start.pty(), start.input() == Input.PIPE);
      long variables = environment.with(CStrings.assignments(start.variables()));
      describeDescriptors(start, pipes);
      int errno =
          start.held()
              ? spawn("/bin/bash", new CStrings(ExecStop.wrap(executable, words)), variables)
              : spawn(executable.path(), arguments, variables);
      if (errno == Errno.ENOEXEC && executable.isText()) {
        List<String> script = new ArrayList<>(List.of("sh", executable.path()));
        script.addAll(words.subList(1, words.size()));
        errno = spawn("/bin/sh", new CStrings(script), variables);
      }
      Libc.POSIX_SPAWN_FILE_ACTIONS_DESTROY.must(actions.address());
      if (errno != 0) {
        pipes.close();
        throw executable.explain(errno);
      }
      int refusal = start.held() ? ExecStop.hold(pid.getInt(0), execs) : 0;
      if (refusal < 0) {
        Libc.KILL.call(pid.getInt(0), Signal.KILL.number());
        Libc.WAIT4.call(pid.getInt(0));
        pipes.close();
        throw new JobException(
            "cannot hold rank "
                + start.rank()
                + ", since ptrace says: "
                + Errno.describe(refusal)
                + "; --hold init needs none");
      }
      return new ChildProcess(loop, groups, start.rank(), pid.getInt(0), pipes, exited);
    }

    private void describeDescriptors(StartOptions start, ChildPipes pipes) {
      long list = actions.address();
      Libc.POSIX_SPAWN_FILE_ACTIONS_INIT.must(list);
      if (start.input() != Input.INHERITED) {
        Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(
            list, pipes.stdin().isPresent() ? pipes.stdin().get().read() : nothing, 0);
      }
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(list, pipes.stdout().write(), 1);
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(
          list, (start.merged() ? pipes.stdout() : pipes.stderr()).write(), 2);
      spawnGuard.addClosing(list);
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDCHDIR_NP.must(
          list, NativeMemory.path(programSpec.directory()));
    }

    private int spawn(String path, CStrings argv, long variables) {
      try {
        return limits.with(
            programSpec.limits(),
            () ->
                Libc.POSIX_SPAWN.call(
                    pid.address(),
                    NativeMemory.path(path),
                    actions.address(),
                    attributes.address(),
                    argv.address(),
                    variables));
      } finally {
        java.lang.ref.Reference.reachabilityFence(argv);
      }
    }
  }
}
