package dev.convene.runtime.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.PrivateFile;
import dev.convene.runtime.os.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.io.Writer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a new Node and its parent talk until they have a link.
 *
 * <pre>
 * --serve-node                         settings on stdin, address to stdout
 * --serve-node FILE                    settings in FILE, address to stdout
 * --serve-node FILE --answer-in-file   settings in FILE, address or error appended to FILE
 * </pre>
 */
final class StarterStreams {
  private final String host;
  private final @Nullable PrivateFile file;
  private final boolean answersInFile;
  private final BufferedReader input;

  StarterStreams(List<String> arguments, String host) throws JobException {
    this.host = host;
    file = arguments.size() > 1 ? new PrivateFile(arguments.get(1)) : null;
    answersInFile = arguments.contains(StarterContext.ANSWER_FLAG);
    try {
      input =
          new BufferedReader(
              file == null
                  ? new InputStreamReader(System.in, UTF_8)
                  : new StringReader(file.read()));
    } catch (JobException e) {
      throw new JobException(
          "on " + host + ": " + e.getMessage() + "; " + StarterContext.SHARED_HINT);
    }
  }

  ListenSettings readSettings() throws JobException {
    ListenSettings settings = RecordCodec.readLine(ListenSettings.class, input).orElse(null);
    if (settings == null) {
      // The parent may be of another version, or its stdin may not arrive. This line tells it so.
      answer(new NodeAddress(NodeAddress.OWN_VERSION, host, 0, 0, List.of()).toString());
      throw new JobException(
          NodeMain.FLAG
              + " is for Convene's own use, and found no settings "
              + (file == null ? "on stdin" : "in its file"));
    }
    return settings;
  }

  /** Listens, and tells the parent where. If the settings came on stdin, its end ends the wait. */
  LinkListener listen(ListenSettings settings, Threads threads) throws JobException {
    LinkListener listener;
    try {
      listener = new LinkListener(settings);
    } catch (JobException e) {
      if (answersInFile) {
        answer("convene: " + e.getMessage());
      }
      throw e;
    }
    answer(listener.address(host).toString());
    if (file == null) {
      threads.start("stdin", () -> cancelAtEnd(listener));
    }
    return listener;
  }

  private void answer(String line) throws JobException {
    if (file != null && answersInFile) {
      file.append(line + "\n");
    } else {
      StandardStreams.print(line + "\n");
    }
  }

  private void cancelAtEnd(LinkListener listener) {
    try {
      input.transferTo(Writer.nullWriter());
    } catch (IOException expected) {
      // An error ends stdin too.
    }
    listener.cancel();
  }
}
