package dev.convene.runtime.plan.hosts;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/**
 * A file of lines of words, as people really save one: in UTF-8 or UTF-16, with a byte order mark
 * or none, any line ends, and the odd blanks that come with pasted text. {@code #} starts a
 * comment. Quotes and backslashes work as in a shell, but nothing is expanded.
 */
public record TextFile(String name, List<Line> lines) {
  public static final int MAX_SIZE = 64 << 20;

  // A short line or word takes a hundred times its size in memory.
  private static final int MAX_LINES = 1_000_000;
  private static final int MAX_WORDS = 4_000_000;

  /** Where files come from. */
  public interface Reader {
    /** Gives no more than a little over {@link #MAX_SIZE}. */
    byte[] read(String name) throws JobException;

    default TextFile text(String name) throws JobException {
      return TextFile.of(name, read(name));
    }
  }

  /** A line that has words. Its number counts from 1. */
  public record Line(String file, int number, List<String> words) {
    public JobException error(String problem) {
      return new JobException(RawText.printable(file) + ", line " + number + ": " + problem);
    }
  }

  public static TextFile of(String name, byte[] bytes) throws JobException {
    checkSize(name, bytes);
    Optional<Charset> wide = wideCharset(bytes);
    return of(name, wide.isPresent() ? new String(bytes, wide.get()) : RawText.decode(bytes), 1);
  }

  public static void checkSize(String name, byte[] bytes) throws JobException {
    if (bytes.length > MAX_SIZE) {
      throw new JobException(
          RawText.quoted(name) + " is larger than the limit of " + (MAX_SIZE >> 20) + " MiB");
    }
  }

  /** A part of a file, which starts at the line of this number. */
  public static TextFile of(String name, String part, int first) throws JobException {
    List<Line> lines = new ArrayList<>();
    // Blanks after a closing backslash cannot be seen, and were not meant.
    Iterator<String> text = part.lines().map(String::stripTrailing).iterator();
    int room = MAX_WORDS;
    for (int number = first; text.hasNext(); number++) {
      Line line = new Line(name, number, new ArrayList<>(3));
      String whole = text.next();
      if (isContinued(whole)) {
        StringBuilder joined = new StringBuilder();
        for (; isContinued(whole) && text.hasNext(); number++, whole = text.next()) {
          joined.append(whole, 0, whole.length() - 1);
        }
        whole = joined + whole;
      }
      try {
        split(whole, line.words(), room);
        room -= line.words().size();
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
      if (!line.words().isEmpty()) {
        lines.add(line);
      }
      if (lines.size() > MAX_LINES) {
        throw line.error("a file may have " + MAX_LINES + " lines at most");
      }
    }
    return new TextFile(name, lines);
  }

  /** The words of one line. */
  public static List<String> words(String line) throws JobException {
    List<String> words = new ArrayList<>();
    split(line, words, MAX_WORDS);
    return words;
  }

  private static void split(String line, List<String> words, int room) throws JobException {
    char[] text = line.toCharArray();
    for (int start = 0; start < text.length && text[start] != '#'; ) {
      // Nearly all words are plain, and need not be built letter by letter.
      int end = start;
      while (end < text.length && text[end] > '\'' && text[end] < 127 && text[end] != '\\') {
        end++;
      }
      if (end < text.length && !isBlank(text[end])) {
        end = word(text, start, words);
      } else if (end > start) {
        words.add(line.substring(start, end));
      }
      if (words.size() > room) {
        throw new JobException("a file may have " + MAX_WORDS + " words at most");
      }
      start = end + 1;
    }
  }

  /** Adds the word that begins at {@code start}, and returns where it ends. */
  private static int word(char[] text, int start, List<String> words) throws JobException {
    StringBuilder word = new StringBuilder();
    char quote = 0;
    int i = start;
    for (; i < text.length && (quote != 0 || !isBlank(text[i])); i++) {
      char c = text[i];
      if (c == 0) {
        throw new JobException("a NUL byte shows that this is not text");
      } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = c == quote ? 0 : c;
      } else if (c == '\\'
          && i + 1 < text.length
          && (quote == 0 || (quote == '"' && "\"\\$`".indexOf(text[i + 1]) >= 0))) {
        word.append(text[++i]);
      } else {
        word.append(c);
      }
    }
    if (quote != 0) {
      throw new JobException("the quote " + quote + " is not closed");
    }
    words.add(word.toString());
    return i;
  }

  private static boolean isContinued(String line) {
    int end = line.length();
    while (end > 0 && line.charAt(end - 1) == '\\') {
      end--;
    }
    return (line.length() - end) % 2 == 1 && !line.stripLeading().startsWith("#");
  }

  /**
   * Besides spaces: a byte order mark, a zero-width space, DOS's end mark and Latin-1's hard space.
   */
  private static boolean isBlank(char c) {
    return c <= ' '
        ? Character.isWhitespace(c) || c == 0x1a
        : c > 127 && (Character.isSpaceChar(c) || c == 0xfeff || c == 0x200b || c == 0xdca0);
  }

  /** Which UTF-16 a file is in, if any, by its first two bytes. */
  public static Optional<Charset> wideCharset(byte[] bytes) {
    int first = bytes.length < 2 ? 1 : bytes[0] & 0xff;
    int second = bytes.length < 2 ? 1 : bytes[1] & 0xff;
    if ((first == 0xff && second == 0xfe) || (first != 0 && second == 0)) {
      return Optional.of(UTF_16LE);
    } else if ((first == 0xfe && second == 0xff) || (first == 0 && second != 0)) {
      return Optional.of(UTF_16BE);
    }
    return Optional.empty();
  }
}
