package dev.convene.interop.release;

import dev.convene.interop.fixture.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Searches the product's Java and C sources, for names that no quick run would show. */
final class Sources {
  private static final List<String> MODULES =
      List.of("buffer", "pmix", "comm", "mpi", "ranklog", "trace", "runtime", "cli");

  private Sources() {}

  /** The first group of each match, once, in the files whose text {@code chosen} accepts. */
  static List<String> matches(String regex, Predicate<String> chosen) throws IOException {
    Pattern pattern = Pattern.compile(regex);
    Set<String> found = new TreeSet<>();
    for (String module : MODULES) {
      try (Stream<Path> files = Files.walk(Checkout.ROOT.resolve(module + "/src/main"))) {
        for (Path file : files.filter(each -> each.toString().matches(".*\\.(java|c)")).toList()) {
          String text = Files.readString(file);
          if (chosen.test(text)) {
            pattern.matcher(text).results().forEach(match -> found.add(match.group(1)));
          }
        }
      }
    }
    return List.copyOf(found);
  }
}
