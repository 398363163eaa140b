package dev.convene.cli.buffer;

import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Grammar;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParseResult;

/** The words of {@code convene buffer}. */
public final class BufferCommand {
  private static final String TYPES = "--types";

  private BufferCommand() {}

  /** Runs it with the words that follow {@code buffer}, and gives the exit status. */
  public static int run(List<String> arguments) throws JobException {
    ParseResult words = Grammar.parse(grammar(), arguments).orElse(null);
    if (words == null) {
      return 0;
    }
    String names = words.matchedOptionValue(TYPES, null);
    return print(words.matchedPositionalValue(0, ""), names == null ? null : types(names));
  }

  private static CommandSpec grammar() {
    CommandSpec spec = CommandSpec.create().name("convene buffer");
    spec.usageMessage()
        .description("Prints a buffer in Open MPI's DSS format as JSON Lines, an item a line.", "")
        .footer("", "The types: " + knownTypes() + ".");
    spec.addPositional(
        PositionalParamSpec.builder()
            .paramLabel("FILE")
            .index("0")
            .required(true)
            .type(String.class)
            .description("the packed bytes; - is stdin")
            .build());
    spec.addOption(
        OptionSpec.builder(TYPES)
            .paramLabel("A,B,...")
            .type(String.class)
            .description("the type of each item of a non-described buffer")
            .build());
    return spec;
  }

  private static int print(String file, @Nullable List<Type<?>> types) throws JobException {
    boolean stdin = file.equals("-");
    String name = stdin ? "stdin" : RawText.printable(file);
    if (file.codePoints().anyMatch(RawText::isStrayByte)) {
      // The JDK would open another file, with a question mark for each such byte.
      throw new JobException("cannot open " + name + ", whose name is not UTF-8; pipe it to -");
    }
    try (InputStream in = stdin ? System.in : new FileInputStream(file);
        JsonLines out = new JsonLines(new Stdout())) {
      ItemReader reader = new ItemReader(name, in, types);
      while (reader.hasNext()) {
        out.write(reader.next());
      }
      return 0;
    } catch (Stdout.Unwritable e) {
      if (e.readerLeft()) {
        return new Failure.Cancelled(Signal.PIPE).status();
      }
      throw new JobException("cannot write to stdout: " + e.getMessage());
    } catch (IOException e) {
      // The JDK words a failure to open as "file (reason)".
      String reason = String.valueOf(e.getMessage()).replaceFirst("(?s).*\\((.*)\\)$", "$1");
      throw new JobException("cannot read " + name + ": " + reason);
    } catch (OutOfMemoryError e) {
      long mebibytes = Runtime.getRuntime().maxMemory() >> 20;
      throw new JobException(
          name + ": an item is too large for the " + mebibytes + " MiB that this command may use");
    }
  }

  private static List<Type<?>> types(String names) throws JobException {
    List<Type<?>> types = new ArrayList<>();
    for (String name : names.split(",", -1)) {
      String bare = name.strip().toUpperCase(Locale.ROOT).replaceFirst("^OPAL_", "");
      types.add(Registry.BUILT_IN.find(bare).orElseThrow(() -> unknownType(name)));
    }
    return types;
  }

  private static JobException unknownType(String name) {
    return new JobException(
        "unknown type '" + RawText.printable(name) + "' in --types; the types are " + knownTypes());
  }

  private static String knownTypes() {
    return Registry.BUILT_IN.types().stream().map(Type::name).collect(Collectors.joining(", "));
  }
}
