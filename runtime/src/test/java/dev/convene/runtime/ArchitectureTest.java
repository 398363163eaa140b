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
  private static final String[] CORE = {"..runtime.core..", "..runtime.plan.."};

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
