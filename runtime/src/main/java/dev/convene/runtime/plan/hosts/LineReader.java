package dev.convene.runtime.plan.hosts;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a user's text file one line at a time: a hostfile, a rankfile, an app file or a batch. It
 * takes no byte beyond the end of a line, so a line from a pipe is returned as soon as it is whole.
 *
 * <p>The first two bytes tell UTF-16 from 8-bit text, whose bytes are kept even if they are not
 * UTF-8. A line ends in LF, CR or CRLF, and a backslash at its end joins the next line to it.
 * {@link TextFile} gives the syntax of words.
 */
public final class LineReader {
  private final String name;
  private final IntSupplier source;
  private final int maxLength;
  private final ByteWriter bytes = new ByteWriter();

  /** The bytes that were read to find the encoding, and are not yet part of a line, last first. */
  private final int[] peeked = new int[2];

  private int peekedLeft;
  private @Nullable Charset utf16;
  private boolean started;
  private boolean afterReturn;
  private int linesRead;

  /** The characters of the current line, with its continuations and without line ends. */
  private long length;

  /**
   * @param source gives the next byte, or -1 at the end; it may block
   * @param maxLength the most characters of a line and its continuations
   */
  public LineReader(String name, IntSupplier source, int maxLength) {
    this.name = name;
    this.source = source;
    this.maxLength = maxLength;
  }

  /** A reader of a whole file, which must not be larger than {@link TextFile#MAX_SIZE}. */
  public static LineReader of(String name, byte[] file, int maxLength) throws JobException {
    if (file.length > TextFile.MAX_SIZE) {
      throw new JobException(
          RawText.quoted(name)
              + " is larger than the limit of "
              + (TextFile.MAX_SIZE >> 20)
              + " MiB");
    }
    ByteBuffer rest = ByteBuffer.wrap(file);
    return new LineReader(name, () -> rest.hasRemaining() ? rest.get() & 0xff : -1, maxLength);
  }

  /** A whole file as text, by the same rules. A byte order mark is dropped. */
  public static String text(String name, byte[] file) throws JobException {
    LineReader reader = of(name, file, 0);
    reader.findEncoding();
    String text = reader.decode(file);
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  /**
   * The next line that has words, or null at the end. After an error, the following line is next.
   */
  public TextFile.@Nullable Line next() throws JobException {
    return next(TextFile.MAX_WORDS);
  }

  TextFile.@Nullable Line next(int maxWords) throws JobException {
    while (true) {
      TextFile.Line line = new TextFile.Line(name, linesRead + 1, new ArrayList<>(3));
      String text = readJoined();
      if (text == null) {
        return null;
      } else if (length > maxLength) {
        throw line.error("it is longer than the limit of " + (maxLength >> 20) + " MiB");
      }
      try {
        TextFile.split(text, line.words(), maxWords);
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
      if (!line.words().isEmpty()) {
        return line;
      }
    }
  }

  /** A line with its continuations. One that is too long is read to its end, but not kept. */
  private @Nullable String readJoined() {
    length = 0;
    String part = readLine();
    if (part == null || !isContinued(part)) {
      return part;
    }
    StringBuilder joined = new StringBuilder();
    for (String next; isContinued(part) && (next = readLine()) != null; part = next) {
      joined.append(part, 0, length > maxLength ? 0 : part.length() - 1);
    }
    return joined.append(part).toString();
  }

  /** One line without its trailing blanks, which users cannot see behind a backslash. */
  private @Nullable String readLine() {
    if (!started) {
      findEncoding();
    }
    bytes.clear();
    for (int first = nextByte(); first >= 0; first = nextByte()) {
      int second = utf16 == null ? -1 : nextByte();
      int unit =
          utf16 == null
              ? first
              : utf16.equals(UTF_16LE) ? second << 8 | first : first << 8 | second;
      boolean restOfCrLf = afterReturn && unit == '\n';
      afterReturn = unit == '\r';
      if (restOfCrLf) {
        continue;
      }
      if (unit == '\n' || unit == '\r') {
        linesRead++;
        return decode();
      } else if (bytes.size() > 2L * maxLength) {
        // Only the end of such a line matters, to see whether it is continued.
        bytes.clear();
      }
      length++;
      bytes.u8(first);
      if (second >= 0) {
        bytes.u8(second);
      }
    }
    return bytes.size() == 0 ? null : decode();
  }

  private String decode() {
    return decode(bytes.toArray()).stripTrailing();
  }

  private String decode(byte[] text) {
    return utf16 == null ? RawText.decode(text) : new String(text, utf16);
  }

  /** UTF-16 starts with a byte order mark, or with an ASCII character, half of which is zero. */
  private void findEncoding() {
    int first = source.getAsInt();
    int second = first < 0 ? -1 : source.getAsInt();
    if ((first == 0xff && second == 0xfe) || (first > 0 && second == 0)) {
      utf16 = UTF_16LE;
    } else if ((first == 0xfe && second == 0xff) || (first == 0 && second > 0)) {
      utf16 = UTF_16BE;
    }
    peeked[1] = first;
    peeked[0] = second;
    peekedLeft = 2;
    started = true;
  }

  private int nextByte() {
    return peekedLeft == 0 ? source.getAsInt() : peeked[--peekedLeft];
  }

  /** Two backslashes are one escaped backslash, and a comment is never continued. */
  private static boolean isContinued(String line) {
    int end = line.length();
    while (end > 0 && line.charAt(end - 1) == '\\') {
      end--;
    }
    return (line.length() - end) % 2 == 1 && !line.stripLeading().startsWith("#");
  }
}
