package dev.convene.runtime;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The borders that docs/architecture.md describes. */
class ArchitectureTest {
  private static final String[] CORE = {"..runtime.core..", "..runtime.plan.."};

  /** The runtime's top packages, from the highest to the lowest. */
  private static final List<String> LAYERS =
      List.of(
          "source", "pool", "main", "client", "launch", "os", "core", "plan", "spi", "job", "text");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("test-classes"))
          .importPackages("dev.convene");

  @Test
  void packagesHaveNoCycles() {
    slices()
        .matching("dev.convene.(**)")
        .should()
        .beFreeOfCycles()
        // A part of JobSpec, in a package of its own only so that it is not exported.
        .ignoreDependency(
            resideInAPackage("..runtime.job.options"), resideInAPackage("..runtime.job"))
        .check(CLASSES);
  }

  @Test
  void everyClassIsInALayer() {
    classes()
        .that()
        .resideInAPackage("dev.convene.runtime..")
        .should()
        .resideInAnyPackage(packages(LAYERS))
        .check(CLASSES);
  }

  @Test
  void aLayerUsesOnlyThoseBelowIt() {
    for (int layer = 1; layer < LAYERS.size(); layer++) {
      noClasses()
          .that()
          .resideInAnyPackage(packages(LAYERS.subList(layer, layer + 1)))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(packages(LAYERS.subList(0, layer)))
          .check(CLASSES);
    }
  }

  @Test
  void localSocketsAreOnlyThoseOfTheEventLoop() {
    // Links go to other hosts, and JvmStacks speaks HotSpot's protocol on a thread that may block.
    noClasses()
        .that()
        .resideInAPackage("dev.convene.runtime..")
        .and()
        .resideOutsideOfPackage("..launch.link..")
        .and()
        .doNotHaveSimpleName("JvmStacks")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(
            Socket.class, ServerSocket.class, SocketChannel.class, ServerSocketChannel.class)
        .check(CLASSES);
  }

  @Test
  void stdoutAndStderrAreWrittenOnlyByStandardStreams() {
    noClasses()
        .that()
        .doNotHaveSimpleName("StandardStreams")
        // It runs in a rank.
        .and()
        .resideOutsideOfPackage("..runtime.source")
        .should()
        .accessField(System.class, "out")
        .orShould()
        .accessField(System.class, "err")
        .check(CLASSES.that(resideInAPackage("dev.convene.runtime..")));
  }

  @Test
  void onlyThreadsMakesThreads() {
    // CallbackJob's threads run nothing but the user's callbacks, and it catches what they throw.
    noClasses()
        .that()
        .doNotHaveSimpleName("Threads")
        .and()
        .doNotHaveSimpleName("CallbackJob")
        .should()
        .callMethod(Thread.class, "ofPlatform")
        .orShould()
        .callMethod(Thread.class, "ofVirtual")
        .orShould()
        .callConstructorWhere(target(owner(assignableTo(Thread.class))))
        .check(CLASSES.that(resideInAPackage("dev.convene.runtime..")));
  }

  @Test
  void theCoreDoesNoIo() {
    noClasses()
        .that()
        .resideInAnyPackage(CORE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..runtime.os..",
            "..runtime.client..",
            "..runtime.launch..",
            "java.io..",
            "java.net..",
            "java.nio.file..",
            "java.nio.channels..",
            "java.util.concurrent..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, Instant.class, Random.class)
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "getenv", String.class)
        .check(CLASSES);
  }

  @Test
  void onlyLinuxMakesSystemCalls() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..runtime.os..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.lang.foreign..", "sun.misc..")
        .check(CLASSES);
  }

  @Test
  void headAndNodeShareOnlyMessages() {
    keepApart("..runtime.core.head..", "..runtime.core.node..");
    keepApart("..runtime.core.node..", "..runtime.core.head..");
  }

  @Test
  void theExchangeKnowsNoWireProtocol() {
    noClasses()
        .that()
        .resideInAPackage("..runtime.core.exchange..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..pmix.wire..", "..runtime.core.pmi..")
        .check(CLASSES);
  }

  private static String[] packages(List<String> layers) {
    return layers.stream()
        .map(layer -> "dev.convene.runtime." + layer + "..")
        .toArray(String[]::new);
  }

  private static void keepApart(String user, String used) {
    noClasses()
        .that()
        .resideInAPackage(user)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(used)
        .check(CLASSES);
  }
}
