package dev.convene.runtime.os.probe;

import dev.convene.buffer.bytes.RawText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The options of another JVM: from its command line, its variables, and the files they name. */
final class JvmOptions {
  private static final Pattern VARIABLE =
      Pattern.compile("(?s)(?:JDK_JAVA_OPTIONS|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS)=(.*)");
  private static final Pattern FILE = Pattern.compile("(?:@|-XX:Flags=|-XX:VMOptionsFile=)(.+)");
  private static final Pattern WORD = Pattern.compile("(?:\"[^\"]*+\"|'[^']*+'|[^\\s\"']++)++");
  private static final int MAX_FILE_SIZE = 4 << 20;
  private static final int MAX_FILES = 64;

  private JvmOptions() {}

  /** All options as one string. It includes the program's own arguments. */
  static String of(int pid) {
    List<String> words = new ArrayList<>(List.of(ProcFiles.read(pid + "/cmdline").split("\0", -1)));
    for (String variable : ProcFiles.read(pid + "/environ").split("\0", -1)) {
      Matcher options = VARIABLE.matcher(variable);
      if (options.matches()) {
        words.addAll(split(options.group(1)));
      }
    }
    Set<String> seen = new HashSet<>();
    for (int next = 0; next < words.size() && seen.size() < MAX_FILES; next++) {
      Matcher file = FILE.matcher(words.get(next));
      if (file.matches() && seen.add(file.group(1))) {
        words.addAll(split(read(pid, file.group(1))));
      }
    }
    return String.join(" ", words);
  }

  private static List<String> split(String text) {
    return WORD.matcher(text).results().map(word -> word.group().replaceAll("[\"']", "")).toList();
  }

  /**
   * Reads an options file. A name that cannot be read is most likely an argument of the program.
   */
  private static String read(int pid, String name) {
    try {
      Path file = Path.of("/proc/" + pid, name.startsWith("/") ? "root" : "cwd", name);
      if (!Files.isRegularFile(file)) {
        return "";
      }
      try (InputStream in = Files.newInputStream(file)) {
        return RawText.decode(in.readNBytes(MAX_FILE_SIZE));
      }
    } catch (IOException | InvalidPathException e) {
      return "";
    }
  }
}
