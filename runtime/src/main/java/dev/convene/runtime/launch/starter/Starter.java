package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.HetJob;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Knows how to run a command on other hosts.
 *
 * <p>A starter holds no state and starts no Node itself. {@link NodeStartup} runs the command, and
 * does the retries and the error messages. To add a starter:
 *
 * <ol>
 *   <li>Implement this interface, as {@link Ssh} and {@link Srun} do.
 *   <li>Add a constant to {@link Access.Engine}, and a case for it to {@link #of}.
 *   <li>In {@code cli.launch.StarterOptions}, read its name and give it its command and arguments.
 *       Without that, it gets those of ssh. Add the name to the row {@code Option.STARTER}.
 *   <li>If it must start the caller's own host too, as srun does, say so in {@code NodeList}.
 *   <li>Run {@code SurfaceTest} with {@code -Dsurface.record}, because the constant is exported.
 * </ol>
 */
interface Starter {
  static Starter of(Access access, Map<String, String> environment) {
    return switch (access.engine()) {
      case SSH -> new Ssh(access.agent());
      case SLURM -> new Srun(access.agent(), HetJob.isIn(environment));
      case GRID_ENGINE -> new Qrsh(access.agent());
      case LSF -> new Blaunch(access.agent());
      case PBS -> new PbsTmrsh(access.agent());
    };
  }

  /**
   * Whether the root starts all Nodes of a pool with one command. If not, each Node runs one
   * command for each of its children.
   */
  default boolean startsAll() {
    return false;
  }

  /**
   * Whether the command for one host may only work on the first host of an allocation. The root
   * then runs it for every Node, and the links still form a tree.
   */
  default boolean runsOnRootOnly() {
    return false;
  }

  /**
   * The command that runs {@code remote} on the hosts. That is one host unless {@link #startsAll}.
   */
  List<String> command(List<HostEntry> hosts, List<String> remote);

  /** Whether the command's stdin reaches each Node. If not, they read a {@link StartFile}. */
  default boolean carriesStdin() {
    return true;
  }

  /**
   * Whether the Node's stdout comes back through the command. If not, the Node answers in a {@link
   * StartFile}, which has room for one answer: so not with {@link #startsAll}.
   */
  default boolean carriesStdout() {
    return true;
  }

  /** The environment of that command. */
  default Map<String, String> environment(Map<String, String> inherited) {
    return inherited;
  }

  /**
   * The scheduler's report, in a piece of the command's stderr, that it has cancelled the Nodes.
   */
  default Optional<String> cancellation(String stderr) {
    return Optional.empty();
  }

  /**
   * The starter whose {@link #command} and {@link #environment} are used, once it has looked up
   * what they depend on. A worker calls this, so it may block.
   */
  default Starter resolve(Map<String, String> inherited) throws JobException {
    return this;
  }

  /** Whether a command that still runs has reported that its task on some host has ended. */
  default boolean reportsEndedTask(List<String> stderr) {
    return false;
  }

  /**
   * Whether a command that started no Node, and ended like this, may succeed if it is run again.
   */
  default boolean mayRetry(Exit exit, List<String> stderr) {
    return false;
  }

  /** Whether a command that ended like this did not find its program on the other host. */
  default boolean foundNoProgram(Exit exit) {
    return exit.code() == Failure.NOT_FOUND;
  }

  /** What the user can do about a command that has started no Node. */
  default Optional<String> advice(StarterContext context, List<String> stderr) {
    return Optional.empty();
  }
}
