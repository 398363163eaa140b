package dev.convene.runtime;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The borders that docs/architecture.md describes. */
class ArchitectureTest {
  private static final String[] CORE = {
    "..runtime.head..",
    "..runtime.node..",
    "..runtime.exchange..",
    "..runtime.face..",
    "..runtime.message..",
    "..runtime.placement..",
    "..runtime.hosts..",
    "..runtime.platform.."
  };

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("test-classes"))
          .importPackages("dev.convene");

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.convene.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void theCoreDoesNoIo() {
    noClasses()
        .that()
        .resideInAnyPackage(CORE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..runtime.linux..",
            "..runtime.console..",
            "..runtime.link..",
            "..runtime.starter..",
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
        .resideOutsideOfPackage("..runtime.linux..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.lang.foreign..", "sun.misc..")
        .check(CLASSES);
  }

  @Test
  void headAndNodeShareOnlyMessages() {
    keepApart("..runtime.head..", "..runtime.node..");
    keepApart("..runtime.node..", "..runtime.head..");
  }

  @Test
  void theExchangeKnowsNoWireProtocol() {
    noClasses()
        .that()
        .resideInAPackage("..runtime.exchange..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..pmix.wire..", "..runtime.face..")
        .check(CLASSES);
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
