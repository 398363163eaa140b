package dev.convene.cli.doctor;

import static dev.convene.buffer.bytes.RawText.quoted;
import static dev.convene.cli.doctor.Finding.Check.GPUS;
import static dev.convene.cli.doctor.Finding.Check.MPI;
import static dev.convene.cli.doctor.Finding.Check.PROGRAM;
import static dev.convene.cli.doctor.Finding.Check.PTRACE;
import static dev.convene.cli.doctor.Finding.Check.STACK_TOOLS;
import static dev.convene.cli.doctor.Finding.Check.VERSIONS;
import static java.util.stream.Collectors.joining;

import dev.convene.cli.format.Table;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.command.CommandOutput;
import dev.convene.runtime.plan.hardware.Hardware;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks a host's system, its MPI, its GPUs, the user's program, and the tools that read stacks.
 */
record SoftwareChecks(Map<String, String> environment) {
  /** The kernel's build is left out, since hosts of one cluster often differ in it. */
  Finding versions() {
    return VERSIONS.ok(
        "Convene %s on Linux %s for %s, with %s"
            .formatted(
                SoftwareChecks.class.getPackage().getImplementationVersion(),
                System.getProperty("os.version").replaceAll("^(\\d+\\.\\d+).*", "$1"),
                System.getProperty("os.arch"),
                output("getconf", "GNU_LIBC_VERSION").orElse("an unknown glibc")));
  }

  static Finding gpus(Hardware hardware) {
    if (hardware.gpus().isEmpty()) {
      return hardware.gpuSource().equals(Hardware.NO_GPU)
          ? GPUS.ok("none")
          : GPUS.warning(
              "ranks can use no GPU: " + hardware.gpuSource(),
              "ask the scheduler or the container runtime for GPUs, and check the driver with the vendor's tool");
    }
    return GPUS.ok(
        Table.count(hardware.gpus().size(), "GPU")
            + hardware.gpus().stream()
                .map(gpu -> gpu.model().isEmpty() ? gpu.vendor().toString() : gpu.model())
                .distinct()
                .collect(joining(", ", ": ", "")));
  }

  /**
   * Convene needs no MPI of its own. The launchers on PATH show which ones there are, and the first
   * which one a build will find.
   */
  Finding mpi() {
    Map<String, String> launcherOfVersion = new LinkedHashMap<>();
    for (String directory : environment.getOrDefault("PATH", "").split(":", -1)) {
      String launcher =
          find(directory + "/mpirun").or(() -> find(directory + "/mpiexec")).orElse(null);
      if (launcher == null) {
        continue;
      }
      try {
        launcherOfVersion.putIfAbsent(versionOf(launcher), launcher);
      } catch (IOException e) {
        if (launcherOfVersion.isEmpty()) {
          return MPI.warning(
              String.valueOf(e.getMessage()), "check LD_LIBRARY_PATH, or install that MPI again");
        }
        launcherOfVersion.putIfAbsent("it does not run", launcher);
      }
    }
    return launcherOfVersion.isEmpty()
        ? MPI.warning(
            "no mpirun or mpiexec is on PATH",
            "if your program needs an MPI, load its module; 'convene doctor PROGRAM' checks its libraries")
        : MPI.ok(
            launcherOfVersion.entrySet().stream()
                .map(each -> each.getValue() + ": " + each.getKey())
                .collect(joining("; later on PATH is ")));
  }

  private String versionOf(String launcher) throws IOException {
    String said = CommandOutput.of(List.of(launcher, "--version"), environment);
    // Hydra's first line is a heading, and its second has the version.
    String version = said.lines().limit(said.startsWith("HYDRA") ? 2 : 1).collect(joining(" "));
    return version.replaceAll("\\s+", " ");
  }

  Finding program(String name, String directory) {
    String elsewhere =
        "check its path; put it on a shared file system, or copy it with --stage-program";
    if (name.endsWith(".class")) {
      return PROGRAM.ok(quoted(name) + " names a class, which a rank looks for on CLASSPATH");
    } else if (JvmSettings.isJvmProgram(name)) {
      return Invocation.exists(name.startsWith("/") ? name : directory + "/" + name)
          ? PROGRAM.ok(quoted(name) + " exists, and runs on Convene's JVM")
          : PROGRAM.problem("cannot run " + quoted(name) + ": no such file", elsewhere);
    }
    String path;
    try {
      path = Invocation.findProgram(name, environment, directory);
      if (Invocation.isRunnableScript(path, name)) {
        return PROGRAM.ok(quoted(name) + " is an executable script");
      }
    } catch (JobException e) {
      return PROGRAM.problem(
          e.failure().message(),
          e.failure().status() == Failure.NOT_FOUND ? elsewhere : "fix that, or name another file");
    }
    return Invocation.isStaticProgram(path, environment, directory)
        ? PROGRAM.ok(quoted(name) + " is linked statically")
        : libraries(name, path);
  }

  private Finding libraries(String name, String path) {
    List<String> libraries = output("ldd", path).orElse("").lines().map(String::strip).toList();
    if (libraries.isEmpty()) {
      return PROGRAM.warning(
          "ldd cannot list the libraries of " + quoted(name),
          "check that the file is whole, and was built for this machine");
    }
    List<String> missing = libraries.stream().filter(line -> line.contains("not found")).toList();
    if (!missing.isEmpty()) {
      return PROGRAM.problem(
          quoted(name) + " cannot be loaded: " + String.join("; ", missing),
          "load the modules that it was built with, or set LD_LIBRARY_PATH");
    }
    return PROGRAM.ok(
        quoted(name)
            + libraries.stream()
                .filter(
                    line -> line.matches("libmpi(ch|_(?!mpifh|usempi|cxx)\\w+)?\\.so\\S* => .*"))
                .map(line -> " uses " + line.replaceAll(".* => | \\(0x.*", ""))
                .findFirst()
                .orElse(" is executable"));
  }

  /** The tools, and whether Linux lets one attach to a rank. It is tried on this rank. */
  List<Finding> stackTools() {
    List<String> found =
        Stream.of("eu-stack", "gdb", "eu-addr2line", "addr2line", "py-spy")
            .filter(tool -> find(tool).isPresent())
            .toList();
    if (!found.contains("eu-stack") && !found.contains("gdb")) {
      return List.of(
          STACK_TOOLS.warning(
              "neither eu-stack nor gdb is on PATH, so 'convene why' cannot show where a rank is",
              "install elfutils"));
    }
    Finding tools =
        found.contains("py-spy")
            ? STACK_TOOLS.ok(String.join(", ", found))
            : STACK_TOOLS.ok(String.join(", ", found) + "; Python's lines need py-spy too");
    String pid = String.valueOf(Invocation.pid());
    Optional<String> stack =
        found.contains("eu-stack")
            // eu-stack fails if it cannot unwind to the end, so only its first frame counts.
            ? output("sh", "-c", "eu-stack -1 -q -n 1 -p \"$0\" || :", pid)
            : output("gdb", "-nx", "-batch", "-readnever", "-p", pid, "-ex", "frame");
    return List.of(
        tools,
        stack.filter(text -> text.contains("#0")).isPresent()
            ? PTRACE.ok("a debugger can attach to a rank")
            : PTRACE.warning(
                "a debugger cannot attach to a rank, so 'convene why' cannot show its stack",
                "ask for kernel.yama.ptrace_scope 0 or 1, or give the container the capability SYS_PTRACE"));
  }

  private Optional<String> find(String program) {
    try {
      return Optional.of(Invocation.findProgram(program, environment, "/"));
    } catch (JobException missing) {
      return Optional.empty();
    }
  }

  /** Empty if the command is missing, or fails. */
  private Optional<String> output(String program, String... arguments) {
    try {
      Stream<String> words = Stream.of(Invocation.findProgram(program, environment, "/"));
      return Optional.of(
          CommandOutput.of(Stream.concat(words, Stream.of(arguments)).toList(), environment));
    } catch (IOException | JobException e) {
      return Optional.empty();
    }
  }
}
