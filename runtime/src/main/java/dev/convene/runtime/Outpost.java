package dev.convene.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.link.Contact;
import dev.convene.runtime.link.Door;
import dev.convene.runtime.link.Invitation;
import dev.convene.runtime.link.Link;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Linux;
import dev.convene.runtime.linux.Signals;
import dev.convene.runtime.linux.SystemException;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.node.Countdown;
import dev.convene.runtime.node.Node;
import dev.convene.runtime.starter.Offspring;
import dev.convene.runtime.starter.Origin;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Writer;
import java.util.List;

/**
 * This process as the Node of another host's pool, from the invitation on its stdin to the end of
 * its link.
 */
public final class Outpost {
  /** The argument that a starter gives the command. */
  public static final String FLAG = Origin.SERVE;

  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Caller caller;
  private boolean leaving;

  private Outpost(Caller caller) {
    this.caller = caller;
  }

  /** Returns the exit status. */
  public static int serve(Caller caller) throws JobException {
    Link.prepare();
    try {
      return new Outpost(caller).serve();
    } catch (SystemException | IOException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  private int serve() throws JobException, IOException {
    String name =
        caller.environment().getOrDefault("SLURMD_NODENAME", linux.platform().host().name());
    BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Invitation invitation = Invitation.parse(requireNonNullElse(stdin.readLine(), "")).orElse(null);
    if (invitation == null) {
      // Perhaps another version's, whose sender can then say so.
      System.out.println(new Contact(Contact.ownVersion(), name, 0, 0, List.of()));
      throw new JobException(FLAG + " is for Convene's own use, and found no invitation on stdin");
    }
    Door door = new Door(invitation);
    System.out.println(door.contact(name));
    Thread.ofPlatform().name("convene-stdin").daemon().start(() -> watch(stdin, door));
    Door.Visit visit =
        door.await().orElseThrow(() -> new JobException("no parent came to " + name));
    Origin origin =
        new Origin(
            linux.platform(),
            visit.greeting(),
            invitation.secret(),
            caller.environment(),
            caller.directory());
    try {
      run(origin, visit.link());
    } finally {
      visit.link().close();
      linux.close();
    }
    return 0;
  }

  private void run(Origin origin, Link parent) {
    Offspring offspring = new Offspring(origin);
    String name = origin.host();
    try {
      Node node = new Node(origin.platform(), Stations.of(origin), offspring, parent::send);
      Runnable leave = () -> leave(node, offspring);
      parent.listen(message -> loop.soon(() -> node.receive(message)), reason -> loop.soon(leave));
      for (Signal signal : List.of(Signal.TERM, Signal.HUP, Signal.INT)) {
        Signals.handle(
            signal,
            () ->
                loop.soon(
                    () ->
                        node.retire(
                            "lost host " + name + ": Convene's process there got " + signal,
                            leave)));
      }
      // Slurm suspends a job with this, and SIGSTOP a little later.
      Signals.handle(Signal.TSTP, () -> loop.soon(() -> pause(parent, offspring)));
      Signals.handle(Signal.CONT, () -> loop.soon(() -> resume(parent, offspring)));
      // A scheduler sends these to every process of a job, for the ranks to act on.
      Signals.ignore(Signal.USR1);
      Signals.ignore(Signal.USR2);
      Signals.reset(Signal.CHLD);
    } catch (JobException e) {
      parent.send(new Message.Lost(origin.greeting().node(), "on " + name + ": " + e.getMessage()));
      parent.listen(message -> {}, reason -> loop.soon(loop::stop));
    }
    loop.run();
  }

  private static void pause(Link parent, Offspring offspring) {
    offspring.pause();
    parent.pause().join();
  }

  private static void resume(Link parent, Offspring offspring) {
    offspring.resume();
    parent.resume();
  }

  private void leave(Node node, Offspring offspring) {
    if (!leaving) {
      leaving = true;
      // Both at once, so that the grace is not waited out again at each level of the tree.
      Countdown both = new Countdown(2, loop::stop);
      node.orphan(both::tick);
      offspring.close(both::tick);
    }
  }

  private static void watch(Reader stdin, Door door) {
    try {
      stdin.transferTo(Writer.nullWriter());
    } catch (IOException expected) {
      // That is an end too.
    }
    door.giveUp();
  }
}
