package dev.convene.cli.buffer;

import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Json;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Help;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.job.JobException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** {@code convene buffer FILE}: prints each item of a typed buffer as a line of JSON. */
public final class BufferCommand {
  private BufferCommand() {}

  public static int run(CommandLine line) throws JobException {
    String file = line.operand();
    Setting listed = line.all().last(Option.TYPES).orElse(null);
    List<Type<?>> types = listed == null ? null : types(listed.text());
    boolean stdin = file.equals("-");
    String name = stdin ? "stdin" : RawText.printable(file);
    if (file.codePoints().anyMatch(RawText::isStrayByte)) {
      // The JDK would open another file, with a question mark for each such byte.
      throw new JobException("cannot open " + name + ", whose name is not UTF-8; pipe it to -");
    }
    try (InputStream in = stdin ? System.in : new FileInputStream(file);
        JsonLines out = new JsonLines(Json.STDOUT)) {
      ItemReader reader = new ItemReader(name, in, types);
      while (reader.hasNext()) {
        out.write(reader.next());
      }
      return 0;
    } catch (IOException e) {
      if (e.getCause() instanceof JobException unwritable) {
        throw Console.isClosedOutput(unwritable.failure()) ? unwritable : capitalised(unwritable);
      }
      // The JDK words a failure to open as "file (reason)".
      String reason = String.valueOf(e.getMessage()).replaceFirst("(?s).*\\((.*)\\)$", "$1");
      throw new JobException("cannot read " + name + ": " + reason);
    } catch (OutOfMemoryError e) {
      long mebibytes = Runtime.getRuntime().maxMemory() >> 20;
      throw new JobException(
          name + ": an item is too large for the " + mebibytes + " MiB that this command may use");
    }
  }

  /** This command gives the reason of an I/O error with a capital letter, as strerror does. */
  private static JobException capitalised(JobException error) {
    StringBuilder text = new StringBuilder(error.failure().message());
    int reason = text.indexOf(": ") + 2;
    text.setCharAt(reason, Character.toUpperCase(text.charAt(reason)));
    return new JobException(text.toString());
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
        "unknown type '"
            + RawText.printable(name)
            + "' in --types; the types are "
            + Help.bufferTypes());
  }
}
