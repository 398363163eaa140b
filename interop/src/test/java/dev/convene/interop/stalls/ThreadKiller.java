package dev.convene.interop.stalls;

import com.sun.jdi.ClassType;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.IllegalConnectorArgumentsException;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.MethodEntryEvent;
import com.sun.jdi.event.ThreadStartEvent;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.MethodEntryRequest;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;

/**
 * A debugger that makes one thread of a real Convene throw an OutOfMemoryError, as it enters a
 * method. So the product needs no hook for tests.
 */
final class ThreadKiller implements AutoCloseable {
  static final String MESSAGE = "thrown by a debugger";

  /** A copy of the command whose JVM connects to this debugger. */
  final Path command;

  private final String victim;

  /** A new one, since the connector that JDI shares is not safe for concurrent tests. */
  private final ListeningConnector connector =
      ServiceLoader.load(Connector.class).stream()
          .map(ServiceLoader.Provider::get)
          .filter(each -> each.name().endsWith("SocketListen"))
          .map(ListeningConnector.class::cast)
          .findFirst()
          .orElseThrow();

  private final Map<String, Connector.Argument> arguments = connector.defaultArguments();
  private final Thread thread;

  /** The thread dies in this call, counted from 1. It is 0 until the killer is armed. */
  private volatile int fatalCall;

  ThreadKiller(Sandbox sandbox, String name)
      throws IOException, IllegalConnectorArgumentsException {
    victim = "convene-" + name;
    arguments.get("localAddress").setValue("127.0.0.1");
    arguments.get("timeout").setValue(String.valueOf(Await.LIMIT.toMillis()));
    String port = connector.startListening(arguments).replaceAll(".*:", "");
    sandbox
        .shell(
            """
            mkdir debug; cp -r "$1"/{bin,conf} debug; ln -s "$1"/{lib,runtime} debug
            echo "-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:$2" >>debug/conf/jvm.options
            """)
        .with(Checkout.INSTALLED, port)
        .run()
        .expect(0);
    command = sandbox.file("debug/bin/convene");
    thread = Thread.ofPlatform().daemon().start(this::run);
  }

  /** Kills the thread, or the next one of its name that starts, in its next call of a method. */
  void arm() {
    arm(1);
  }

  /** Lets the thread go on until its call of this number. */
  void arm(int call) {
    fatalCall = call;
  }

  @Override
  public void close() throws IOException, IllegalConnectorArgumentsException {
    thread.interrupt();
    connector.stopListening(arguments);
  }

  private void run() {
    try {
      debug(connector.accept(arguments));
    } catch (VMDisconnectedException | InterruptedException expected) {
      // Convene or the test has ended, and the test says whether that was right.
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private void debug(VirtualMachine vm) throws Exception {
    EventRequestManager requests = vm.eventRequestManager();
    requests.createThreadStartRequest().enable();
    boolean watching = false;
    while (true) {
      EventSet events = vm.eventQueue().remove(20);
      if (fatalCall > 0 && !watching) {
        watching = true;
        vm.allThreads().forEach(each -> watch(requests, each));
      }
      for (Event event : events == null ? Set.<Event>of() : events) {
        if (event instanceof ThreadStartEvent start && watching) {
          watch(requests, start.thread());
        } else if (event instanceof MethodEntryEvent entry) {
          requests.deleteEventRequests(requests.methodEntryRequests());
          requests.deleteEventRequests(requests.threadStartRequests());
          entry.thread().stop(newError(vm, entry.thread()));
          vm.dispose();
          return;
        }
      }
      if (events != null) {
        events.resume();
      }
    }
  }

  private void watch(EventRequestManager requests, ThreadReference candidate) {
    if (candidate.name().equals(victim)) {
      MethodEntryRequest request = requests.createMethodEntryRequest();
      request.addThreadFilter(candidate);
      // The heap's trimmer calls nothing but the JDK.
      request.addClassFilter(victim.endsWith("trimmer") ? "java.lang.Math" : "dev.convene.*");
      request.addCountFilter(fatalCall);
      // While all threads are suspended, no collection takes the error's objects.
      request.setSuspendPolicy(EventRequest.SUSPEND_ALL);
      request.enable();
    }
  }

  private static ObjectReference newError(VirtualMachine vm, ThreadReference in) throws Exception {
    ClassType type = (ClassType) vm.classesByName(OutOfMemoryError.class.getName()).getFirst();
    var constructor = type.concreteMethodByName("<init>", "(Ljava/lang/String;)V");
    return type.newInstance(
        in, constructor, List.of(vm.mirrorOf(MESSAGE)), ClassType.INVOKE_SINGLE_THREADED);
  }
}
