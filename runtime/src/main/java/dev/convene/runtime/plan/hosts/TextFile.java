package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;

/**
 * A user's text file as lines of words. {@link LineReader} decodes it and finds its lines.
 *
 * <p>{@code #} at the start of a word begins a comment. Quotes and backslashes work as in a shell,
 * but nothing is expanded. Byte order marks, and the odd spaces of pasted text, count as blanks.
 */
public record TextFile(String name, List<Line> lines) {
  public static final int MAX_SIZE = 64 << 20;

  // Lines and words are limited too, since a short one takes a hundred times its size in memory.
  private static final int MAX_LINES = 1_000_000;
  static final int MAX_WORDS = 4_000_000;

  /** Where files come from. */
  public interface Reader {
    /**
     * A file's bytes. For a larger file than {@link #MAX_SIZE}, it stops a little after that size.
     */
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
    LineReader reader = LineReader.of(name, bytes, MAX_SIZE);
    List<Line> lines = new ArrayList<>();
    int words = 0;
    for (Line line; (line = reader.next(MAX_WORDS - words)) != null; words += line.words().size()) {
      if (lines.size() == MAX_LINES) {
        throw line.error("a file may have " + MAX_LINES + " lines at most");
      }
      lines.add(line);
    }
    return new TextFile(name, lines);
  }

  /** The words of one line. */
  public static List<String> words(String line) throws JobException {
    List<String> words = new ArrayList<>();
    split(line, words, MAX_WORDS);
    return words;
  }

  static void split(String line, List<String> words, int maxWords) throws JobException {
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
      if (words.size() > maxWords) {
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

  /** Also a byte order mark, a zero-width space, DOS's end mark and Latin-1's no-break space. */
  private static boolean isBlank(char c) {
    return c <= ' '
        ? Character.isWhitespace(c) || c == 0x1a
        : c > 127 && (Character.isSpaceChar(c) || c == 0xfeff || c == 0x200b || c == 0xdca0);
  }
}
