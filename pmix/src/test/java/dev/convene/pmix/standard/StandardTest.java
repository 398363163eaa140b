package dev.convene.pmix.standard;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StandardTest {
  private static final Pattern KEY = Pattern.compile("\"pmix\\.[a-z]");

  @Test
  void noOtherMainCodeSpellsAKey() throws IOException {
    List<String> spellers = new ArrayList<>();
    try (DirectoryStream<Path> modules = Files.newDirectoryStream(Path.of(".."))) {
      for (Path module : modules) {
        for (Path file : sourcesIn(module.resolve("src/main/java"))) {
          if (KEY.matcher(Files.readString(file)).find()) {
            spellers.add(file.getFileName().toString());
          }
        }
      }
    }
    assertEquals(List.of("Standard.java"), spellers);
  }

  private static List<Path> sourcesIn(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
