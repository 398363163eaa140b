package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Program;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One program of a {@link Jobs#spawn spawn}. Each method gives a changed copy.
 *
 * <pre>{@code
 * App.of("./worker", "in.dat").ranks(4).hosts("node1:2,node2:2").env("LEVEL", "3")
 * }</pre>
 */
public final class App {
  private final List<String> words;
  private final int ranks;
  private final List<String> environment;
  private final Path directory;
  private final Directives directives;

  private App(
      List<String> words,
      int ranks,
      List<String> environment,
      Path directory,
      Directives directives) {
    this.words = words;
    this.ranks = ranks;
    this.environment = environment;
    this.directory = directory;
    this.directives = directives;
  }

  /** One rank of a program, which starts in this process's directory. */
  public static App of(String program, String... arguments) {
    if (program.isEmpty()) {
      throw new IllegalArgumentException("a program needs a name");
    }
    List<String> words = Stream.concat(Stream.of(program), Stream.of(arguments)).toList();
    return new App(words, 1, List.of(), Path.of("").toAbsolutePath(), Directives.NONE);
  }

  /** With this many ranks. */
  public App ranks(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("a program needs at least one rank, not " + count);
    }
    return new App(words, count, environment, directory, directives);
  }

  /** With a variable added to those that the launcher gives. */
  public App env(String name, String value) {
    if (name.isEmpty() || name.contains("=")) {
      throw new IllegalArgumentException(RawText.quoted(name) + " cannot name a variable");
    }
    List<String> more =
        Stream.concat(
                environment.stream().filter(old -> !old.startsWith(name + "=")),
                Stream.of(name + "=" + value))
            .toList();
    return new App(words, ranks, more, directory, directives);
  }

  /** Starting in this directory. */
  public App directory(Path start) {
    return new App(words, ranks, environment, start.toAbsolutePath(), directives);
  }

  /** On these hosts of the pool, listed as for {@code --host}. */
  public App hosts(String list) {
    return with(PMIX_HOST, list);
  }

  /** On the hosts of the pool that this file lists. */
  public App hostfile(Path file) {
    return with(PMIX_HOSTFILE, file.toAbsolutePath().toString());
  }

  /** Placed as by {@code --map-by}. */
  public App mapBy(String policy) {
    return with(PMIX_MAPBY, policy);
  }

  /** Bound as by {@code --bind-to}. */
  public App bindTo(String policy) {
    return with(PMIX_BINDTO, policy);
  }

  /** With any other of the standard's directives. */
  public App with(Info directive) {
    List<Info> more = new ArrayList<>(directives.entries());
    more.removeIf(old -> old.key().equals(directive.key()) && old.value() instanceof Value.Text);
    more.add(directive);
    return new App(words, ranks, environment, directory, new Directives(more));
  }

  @Override
  public String toString() {
    return words.get(0);
  }

  Program toProgram() {
    return new Program(words.get(0), words, environment, directory.toString(), ranks, directives);
  }

  private App with(String key, String value) {
    return with(new Info(key, Value.of(value)));
  }
}
