package dev.convene.runtime.linux;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.probe.Probe;
import dev.convene.runtime.platform.Processes;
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
  private final Children children = new Children();
  private final Memory attributes = new Memory(512);
  private final Memory actions = new Memory(256);
  private final Memory pid = new Memory(Integer.BYTES);
  private final int nothing = Descriptors.open("/dev/null", Descriptors.O_RDONLY, 0);
  private final Backstop backstop;
  private @Nullable Probe probe;

  Spawner(EventLoop loop) {
    this.loop = loop;
    byte[] everySignal = new byte[SIGSET_SIZE];
    Arrays.fill(everySignal, (byte) -1);
    Libc.POSIX_SPAWNATTR_INIT.must(attributes.address());
    Libc.POSIX_SPAWNATTR_SETSIGDEFAULT.must(
        attributes.address(), Memory.scratch().put(0, everySignal, 0, SIGSET_SIZE).address());
    Libc.POSIX_SPAWNATTR_SETFLAGS.must(attributes.address(), SETPGROUP | SETSIGDEF | SETSIGMASK);
    backstop = new Backstop(loop, attributes);
  }

  Children children() {
    return children;
  }

  @Override
  public void reserve(int count) throws JobException {
    limits.makeRoomFor(children.count() + count);
  }

  @Override
  public Program prepare(Recipe recipe) throws JobException {
    String directory = recipe.directory();
    if (!FileStatus.of(directory).map(FileStatus::isDirectory).orElse(false)) {
      throw new JobException(
          "the working directory '" + RawText.printable(directory) + "' does not exist");
    }
    List<String> words = JvmProgram.expand(recipe.command(), directory, recipe.environment());
    Executable executable = Executable.find(words.getFirst(), recipe);
    List<String> wrapped = limits.wrapper(recipe.limits());
    if (wrapped.isEmpty()) {
      return new Prepared(executable, words, recipe, 1);
    }
    wrapped.add(executable.path());
    wrapped.addAll(words.subList(1, words.size()));
    return new Prepared(
        Executable.find(
            wrapped.getFirst(), new Recipe(wrapped, Map.of(), "/", List.of(), Limits.NONE)),
        wrapped,
        recipe,
        2);
  }

  @Override
  public void examine(List<Survey.Rank> ranks, Errand errand, Consumer<Survey> done) {
    if (probe == null) {
      probe = new Probe((signal, process) -> Libc.KILL.call(process, signal.number()));
    }
    probe.examine(ranks, errand, survey -> loop.soon(() -> done.accept(survey)));
  }

  void close() {
    children.killAll();
    backstop.dismiss();
    Descriptors.close(nothing);
  }

  private final class Prepared implements Program {
    private final Executable executable;
    private final List<String> words;
    private final CStrings arguments;
    private final CStrings environment;
    private final Recipe recipe;

    /** How many it takes to reach the program itself. */
    private final int execs;

    Prepared(Executable executable, List<String> words, Recipe recipe, int execs) {
      this.execs = execs;
      this.executable = executable;
      this.words = words;
      this.arguments = new CStrings(words);
      this.environment = new CStrings(backstop.marked(recipe.environment()));
      this.recipe = recipe;
    }

    @Override
    public Child start(Start start, Consumer<Exit> exited) throws JobException {
      backstop.post();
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

    private Child spawn(Start start, Consumer<Exit> exited) throws JobException {
      Plumbing plumbing = Plumbing.open(start.pty(), start.input() == Input.PIPE);
      long variables = environment.with(CStrings.assignments(start.variables()));
      describeDescriptors(start, plumbing);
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
        plumbing.close();
        throw executable.explain(errno);
      }
      int refusal = start.held() ? ExecStop.hold(pid.getInt(0), execs) : 0;
      if (refusal < 0) {
        Libc.KILL.call(pid.getInt(0), Signal.KILL.number());
        Libc.WAIT4.call(pid.getInt(0));
        plumbing.close();
        throw new JobException(
            "cannot hold rank "
                + start.rank()
                + ", since ptrace says: "
                + Errno.describe(refusal)
                + "; --hold init needs none");
      }
      return new ChildProcess(loop, children, start.rank(), pid.getInt(0), plumbing, exited);
    }

    private void describeDescriptors(Start start, Plumbing plumbing) {
      long list = actions.address();
      Libc.POSIX_SPAWN_FILE_ACTIONS_INIT.must(list);
      if (start.input() != Input.INHERITED) {
        Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(
            list, plumbing.stdin().isPresent() ? plumbing.stdin().get().read() : nothing, 0);
      }
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(list, plumbing.stdout().write(), 1);
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(
          list, (start.merged() ? plumbing.stdout() : plumbing.stderr()).write(), 2);
      backstop.addClosing(list);
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDCHDIR_NP.must(list, Memory.path(recipe.directory()));
    }

    private int spawn(String path, CStrings argv, long variables) {
      try {
        return limits.with(
            recipe.limits(),
            () ->
                Libc.POSIX_SPAWN.call(
                    pid.address(),
                    Memory.path(path),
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
