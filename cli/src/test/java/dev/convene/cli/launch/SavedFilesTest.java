package dev.convene.cli.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Hostfiles, rankfiles and app files, as Windows and careless editors save them. */
class SavedFilesTest {
  private final Shell shell = new Shell();

  enum Editor {
    CLEAN,
    WINDOWS,
    OLD_MAC,
    NOTEPAD,
    POWERSHELL,
    BIG_ENDIAN,
    NO_LAST_NEWLINE,
    INDENTED,
    TABS,
    PASTED,
    LATIN_1,
    DOS,
    CONCATENATED;

    byte[] save(String text) {
      String windows = text.replace("\n", "\r\n");
      return switch (this) {
        case CLEAN -> text.getBytes(UTF_8);
        case WINDOWS -> windows.getBytes(UTF_8);
        case OLD_MAC -> text.replace('\n', '\r').getBytes(UTF_8);
        case NOTEPAD -> ("\ufeff" + windows).getBytes(UTF_8);
        case POWERSHELL -> ("\ufeff" + windows).getBytes(UTF_16LE);
        case BIG_ENDIAN -> ("\ufeff" + text).getBytes(UTF_16BE);
        case NO_LAST_NEWLINE -> text.strip().getBytes(UTF_8);
        case INDENTED -> text.replace("\n", " \t\n  ").getBytes(UTF_8);
        case TABS -> text.replace(" ", "\t ").getBytes(UTF_8);
        case PASTED -> text.replace(' ', '\u00a0').getBytes(UTF_8);
        case LATIN_1 -> text.getBytes(ISO_8859_1);
        case DOS -> (windows + "\032").getBytes(UTF_8);
        case CONCATENATED -> text.replace("\n\n", "\n\ufeff\n").getBytes(UTF_8);
      };
    }
  }

  @ParameterizedTest
  @EnumSource
  void theResultIsThatOfACleanFile(Editor editor) throws JobException {
    shell.files.put("hosts", editor.save("a slots=2 # René's\n\nb : 1#old\nc SLOTS = 1\n"));
    shell.files.put(
        "ranks", editor.save("rank 1 = b slot = 0, 1\n\n# René's\nrank 0=a slot=1:0\n"));
    shell.files.put("app", editor.save("-n 2 -H a \\\n  p 'x#y' z # René's\n\n-n 1 -H b q\n"));
    assertThat(shell.places("--hostfile hosts p")).isEqualTo("a a b c");
    assertThat(shell.places("--rankfile ranks p")).isEqualTo("a:4-5 b:0-3");
    assertThat(shell.places("--app app")).isEqualTo("a a b");
    assertThat(shell.parse("--app app").spec().apps())
        .map(App::command)
        .containsExactly(List.of("p", "x#y", "z"), List.of("q"));
  }

  @ParameterizedTest
  @EnumSource
  void anErrorHasTheFileLineAndWord(Editor editor) {
    shell.files.put("hosts", editor.save("a:2\nb slots=2\nc junk\n"));
    shell.assertRefuses("--hostfile hosts p", "hosts, line 3: 'junk'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      --hostfile f p | a;b,c                     | f, line 2: 'b,c'
      --hostfile f p | a slots=two               | f, line 1: 'slots=two'
      --hostfile f p | a slots=3 max-slots=2     | f, line 1: max-slots=2
      --hostfile f p | `# nothing`               | 'f' names no host
      -rf f p        | rank 0=a;rank 0=b         | f, line 2: rank 0 has a place already
      -rf f p        | rank 0=a;rank 2=b         | 'f' has no line for rank 1
      -rf f p        | rank 0=a slot=x           | f, line 1: 'slot=x'
      -rf f p        | rank 0=+n1                | f, line 1: '+n1'
      -rf f p        | rank 0=a slot=2:0         | no package 2 for rank 0
      --app f        | p;-n two q                | f, line 2: -n needs a whole number
      --app f        | p;--hots a q              | f, line 2: unknown option '--hots'
      --app f        | p;–n 2 q                  | f, line 2: '–n' starts with a typographic dash
      --app f        | p "x                      | f, line 1: the quote " is not closed
      --app f        | p;-n 2                    | 'f' ends in options
      --app f        | --app f p                 | only once
      --app f q      | p                         | none may follow
      """)
  void refuses(String line, String text, String complaint) {
    shell.file("f", text.replace(';', '\n')).assertRefuses(line, complaint);
  }

  @Test
  void anAppFileTakesTheDirectoryOfTheCommandLine() throws JobException {
    assertThat(shell.file("app", "p\n-wdir /own q\nr\n").parse("-wdir all --app app").spec().apps())
        .map(App::directory)
        .containsExactly("/home/all", "/own", "/home/all");
  }
}
