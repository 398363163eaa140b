package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.SocketOwners;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tool that has started this launcher. The launcher calls it and asks for its own job's
 * description, which has the directives. Then the roles change on the same connection.
 *
 * @param early the requests that have overtaken the description
 */
record Parent(Cable cable, Proc name, Directives directives, List<Cable.Letter> early) {
  private static final Pattern URI =
      Pattern.compile("([^;]*)\\.(\\d{1,9});tcp4://(127(?:\\.\\d{1,3}){3}):(\\d{1,5})");

  /** Far from the tags of the tool's own requests. */
  private static final int DESCRIBE_TAG = 1 << 30;

  private static final int MAX_EARLY = 64;

  static Parent call(String uri, Proc self) throws JobException {
    Matcher parts = URI.matcher(uri);
    if (!parts.matches() || Integer.parseInt(parts.group(4)) > 0xffff) {
      throw new JobException(
          Tools.PARENT
              + " must be like 'tool.0;tcp4://127.0.0.1:5000', on this host's loopback, not "
              + RawText.quoted(uri));
    }
    try {
      Socket socket =
          new Socket(InetAddress.ofLiteral(parts.group(3)), Integer.parseInt(parts.group(4)));
      Cable cable = new Cable(socket);
      cable.write(ToolHandshake.call(self, SocketOwners.user(), SocketOwners.group()));
      Status status = new Status(new ByteReader(cable.read(Integer.BYTES)).i32());
      // Only now, since a socket has no owner until it has been accepted.
      if (!status.isSuccess() || !SocketOwners.isOwn(socket)) {
        throw new IOException(
            status.isSuccess() ? "it is another user's" : "it answers: " + status);
      }
      cable.read(ToolHandshake.ANSWER_SIZE);
      cable.send(DESCRIBE_TAG, new Request.Describe().toArray(Encoding.VARIABLE));
      List<Cable.Letter> early = new ArrayList<>();
      Cable.Letter letter = cable.receive();
      for (; letter.tag() != DESCRIBE_TAG; letter = cable.receive()) {
        if (early.size() == MAX_EARLY) {
          throw new IOException("it does not describe the launch");
        }
        early.add(letter);
      }
      Value directives =
          JobInfo.read(new Unpacker(letter.body(), Encoding.VARIABLE))
              .facts()
              .getOrDefault(PMIX_LAUNCH_DIRECTIVES, new Value.None());
      return new Parent(
          cable,
          new Proc(parts.group(1), Integer.parseInt(parts.group(2))),
          Directives.of(directives),
          early);
    } catch (IOException | MalformedException | IllegalArgumentException e) {
      throw new JobException(
          "cannot reach the tool that " + Tools.PARENT + " names: " + e.getMessage());
    }
  }
}
