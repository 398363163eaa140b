package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.HostNames;
import dev.convene.runtime.text.Ranges;
import java.util.Arrays;

/**
 * Where a Head listens for hosts that it has not started, and the secret that they all have.
 *
 * @param host a name or an address of the Head's host
 */
@SuppressWarnings("ArrayRecordComponent") // Two of these are never compared.
public record Rendezvous(String host, int port, byte[] secret) {
  public static final int MAX_HOSTS = 10_000;
  public static final int MIN_SECRET = 32;
  public static final int MAX_SECRET = 4096;

  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf};
  private static final String ADVICE = "; make one with: head -c 32 /dev/urandom | base64";

  /** Reads {@code HOST:PORT}, where an IPv6 address stands in brackets. */
  public static Rendezvous of(String endpoint, byte[] secret) throws JobException {
    int colon = endpoint.lastIndexOf(':');
    String typed = endpoint.substring(0, Math.max(0, colon));
    boolean bracketed = typed.startsWith("[") && typed.endsWith("]");
    String host = bracketed ? typed.substring(1, typed.length() - 1) : typed;
    int port = Ranges.number(endpoint.substring(colon + 1));
    if (!HostNames.isName(host) || host.contains(":") != bracketed || port < 1 || port > 65535) {
      throw new JobException(
          "--rendezvous needs HOST:PORT, such as node1:7400 or [fd00::1]:7400, not "
              + RawText.quoted(endpoint));
    }
    return new Rendezvous(host, port, secret);
  }

  /**
   * The secret in a file. Of text, the white space around it and a byte order mark do not count,
   * since editors and shells add them on one host and not on another.
   */
  public static byte[] secretIn(String file, byte[] content) throws JobException {
    if (content.length > MAX_SECRET) {
      throw new JobException(
          RawText.quoted(file) + " is over the " + MAX_SECRET + " bytes of a secret" + ADVICE);
    }
    int mark = BYTE_ORDER_MARK.length;
    boolean marked =
        content.length >= mark && Arrays.equals(content, 0, mark, BYTE_ORDER_MARK, 0, mark);
    String text = RawText.decode(content, marked ? mark : 0, content.length);
    boolean isText = text.chars().allMatch(c -> (c >= ' ' && c <= '~') || "\t\r\n".indexOf(c) >= 0);
    byte[] secret = isText ? RawText.encode(text.replace("\r\n", "\n").strip()) : content;
    if (secret.length < MIN_SECRET) {
      throw new JobException(
          "the secret in "
              + RawText.quoted(file)
              + " is too short: it has "
              + secret.length
              + " of the "
              + MIN_SECRET
              + " bytes that are needed"
              + ADVICE);
    }
    return secret;
  }

  /** As the user types it, with no secret. */
  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
