package dev.convene.interop.slurm;

import static dev.convene.interop.fixture.Io.unchecked;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * A submitted batch script. It runs in a folder of the sandbox, and writes to {@code out} there.
 */
final class SbatchJob implements AutoCloseable {
  private final Cluster cluster;
  private final Sandbox sandbox;
  private final String folder;
  private final String id;

  /** {@code options} go to sbatch through a shell. */
  SbatchJob(Cluster cluster, Sandbox sandbox, String folder, String options, String script) {
    this.cluster = cluster;
    this.sandbox = sandbox;
    this.folder = folder;
    sandbox.write(folder + "/script", script.startsWith("#!") ? script : "#!/bin/bash\n" + script);
    String limit = script.contains("--time") ? "" : "--time=10 ";
    id = shell("", "sbatch --parsable --exclude=host3 --output=out " + limit + options + " script");
  }

  /** Runs a Bash script on host1, in the job's folder, with the job's id in {@code $job}. */
  String run(String script) {
    return shell(id, script);
  }

  /** The lines of a file of the job's, or none if it does not exist. */
  List<String> lines(String name) {
    Path file = sandbox.file(folder + "/" + name);
    return Files.exists(file) ? unchecked(() -> Files.readAllLines(file)) : List.of();
  }

  String output() {
    return String.join("\n", lines("out"));
  }

  void awaitLine(String name, String line) {
    Await.until(
        () -> "'" + line + "' in " + name + ", which has " + lines(name) + ", after:\n" + output(),
        () -> lines(name).contains(line));
  }

  /** Waits until the job has given its hosts back, and returns its state. */
  String awaitEnd() {
    return run(
        """
        while state=$(squeue -h -t all -j $job -o %T); [[ $state =~ RUNNING|COMPLETING ]]; do
          sleep 0.1
        done
        echo $state
        """);
  }

  /** For tests in which something must not happen within a time. */
  void outlast(Duration time) {
    sandbox.command("sleep", time.toMillis() / 1000.0).run().expect(0);
  }

  @Override
  public void close() {
    run("scancel --quiet $job");
  }

  private String shell(String job, String script) {
    return cluster
        .on("host1", sandbox)
        .env("job", job)
        .script("set -e; cd " + folder + "\n" + script)
        .limit(Duration.ofMinutes(3))
        .run()
        .expect(0)
        .stdout()
        .strip();
  }
}
