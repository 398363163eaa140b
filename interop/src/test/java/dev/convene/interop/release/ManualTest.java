package dev.convene.interop.release;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The commands and links that the manual shows. */
@Sandboxed
class ManualTest {
  private static final Pattern COMMAND =
      Pattern.compile("(?m)^(?: {4}|\\$ )?(?:\\./)?(convene .*)");

  /**
   * Commands that are not run: a synopsis, commands that need a running job, and the examples and
   * jars that have their own tests.
   */
  private static final Pattern LEFT_OUT =
      Pattern.compile(
          "\\b(FILE|PROGRAM|DIR|JOB)\\b|^convene (why|ps|top|attach|release|kill)|--hold|--stop-before|melt|examples/|\\.jar");

  /** A command of the tutorial, and the lines that are shown under it. */
  private static final Pattern STEP = Pattern.compile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)");

  /** What differs from run to run: a time, a percentage, or a job's id. */
  private static final Pattern VARYING =
      Pattern.compile("[\\d.]+ m?s\\b|\\d+:\\d\\d|\\d+%|^\\d+(?= +running)|(?<=ending )\\d+");

  private static final Path TUTORIAL = Checkout.ROOT.resolve("docs/tutorial.md");

  static Stream<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Checkout.ROOT.resolve("docs"))) {
      Stream<Path> top =
          Stream.of("README.md", "CHANGELOG.md", "CONTRIBUTING.md").map(Checkout.ROOT::resolve);
      return Stream.concat(top, docs.filter(file -> file.toString().endsWith(".md")))
          .toList()
          .stream();
    }
  }

  /**
   * options.md has the help's examples, which are no sequence. cli's HelpTest parses each. The
   * tutorial has its own test.
   */
  static Stream<Path> pagesWithCommands() throws IOException {
    return pages()
        .filter(page -> !page.endsWith("options.md") && !page.equals(TUTORIAL))
        .filter(page -> !commands(page).isEmpty());
  }

  /**
   * A page's commands run in order on the test hosts. Each program prints its rank and job size.
   */
  @ParameterizedTest
  @MethodSource("pagesWithCommands")
  void commandsRun(Path page, Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    sandbox.write("hosts", "host1 slots=4\nhost2 slots=4\n");
    sandbox.write("sweep", "-n 2 ./solver 1.in\n");
    sandbox.write("app", "#!/bin/sh\necho rank $CONVENE_RANK of $CONVENE_SIZE\n");
    sandbox
        .shell("chmod +x app; cp app solver; cp $1 uneven")
        .with(Mpi.MPICH_5.compile("hello"))
        .run()
        .expect(0);
    for (String command : commands(page)) {
      String here =
          command.replaceAll("\\b(a|node1):", "host1:").replaceAll("\\b(b|node2):", "host2:");
      Outcome outcome =
          cluster
              .on("host1", sandbox)
              .env("CUDA_VISIBLE_DEVICES", "0,1")
              .script(here)
              .run()
              .expect(0);
      List<String> sizes =
          Pattern.compile("rank \\d+ of (\\d+)")
              .matcher(outcome.stdout())
              .results()
              .map(line -> line.group(1))
              .toList();
      if (command.contains("./") && !command.matches(".*--(dry-run|detach).*")) {
        assertThat(sizes).as(command).isNotEmpty().containsOnly(String.valueOf(sizes.size()));
      }
      if (command.matches("convene pool start -.*")) {
        cluster.convene(sandbox, "pool stop").run().expect(0);
      }
    }
  }

  @Test
  @Tag("long")
  void theTutorialsCommandsPrintTheLinesThatItShows(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    sandbox.command("cp", "-R", Checkout.ROOT.resolve("examples"), ".").run().expect(0);
    // conda-forge's mpicc wants conda-forge's compiler, so the flags are spelled out.
    String mpicc =
        "mpicc() { gcc \"$@\" -I$M/include -L$M/lib -lmpi -Wl,-rpath,$M/lib,--allow-shlib-undefined; }\n"
            .replace("$M", Peers.conda("mpich5").toString());
    List<MatchResult> steps =
        STEP.matcher(read(TUTORIAL).replaceAll("\\bnode(\\d)", "host$1")).results().toList();
    assertThat(steps).hasSizeGreaterThan(10);
    List<Running> background = new ArrayList<>();
    for (MatchResult step : steps) {
      String line = step.group(1);
      List<String> shown = comparable(step.group(2));
      Command command =
          cluster.on("host1", sandbox).script(mpicc + "exec 2>&1\n" + line.replaceAll(" &$", ""));
      if (line.endsWith(" &")) {
        background.add(command.start());
      } else if (line.equals("convene why")) {
        // The job in the background may not have reached its hang yet.
        Await.until(step.group(), () -> comparable(command.run().stdout()).containsAll(shown));
      } else {
        List<String> printed = comparable(command.run().expect(0).stdout());
        assertThat(shown).as(line).isSubsetOf(printed);
      }
    }
    background.forEach(job -> job.finish().expect(143));
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void theTableOfContentsHasEveryPage() throws IOException {
    String readme = read(Checkout.ROOT.resolve("README.md"));
    String contents = readme.substring(readme.indexOf("## Manual"));

    assertThat(pages().map(Checkout.ROOT::relativize).filter(page -> page.startsWith("docs")))
        .allSatisfy(page -> assertThat(contents).contains("(" + page + ")"));
  }

  @Test
  void linksLeadSomewhere() throws IOException {
    Pattern link = Pattern.compile("]\\(([^)#:]*)(?:#([^)]*))?\\)");
    for (Path page : pages().toList()) {
      for (var found : link.matcher(read(page)).results().toList()) {
        Path target = found.group(1).isEmpty() ? page : page.resolveSibling(found.group(1));
        assertThat(target).as("a link in " + page).exists();
        if (found.group(2) != null) {
          assertThat(anchors(target)).as("a link in " + page).contains(found.group(2));
        }
      }
    }
  }

  private static List<String> commands(Path page) {
    return COMMAND
        .matcher(read(page))
        .results()
        .map(line -> line.group(1))
        .filter(command -> !LEFT_OUT.matcher(command).find())
        .toList();
  }

  /** The tutorial's reader has a terminal, and so gets no advice to use {@code --pty}. */
  private static List<String> comparable(String output) {
    return output
        .replaceAll("; .* --pty .*", "")
        .lines()
        .map(line -> VARYING.matcher(line).replaceAll("N").replaceAll(" +", " "))
        .toList();
  }

  private static Stream<String> anchors(Path page) {
    return read(page)
        .replaceAll("(?s)```.*?```", "")
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-'));
  }

  private static String read(Path page) {
    return unchecked(() -> Files.readString(page));
  }
}
