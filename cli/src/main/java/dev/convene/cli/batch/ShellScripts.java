package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.Placeholders;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** In the script of {@code sh -c}, the shell would split or run a value that is no plain word. */
final class ShellScripts {
  private static final Set<String> SHELLS =
      Set.of("sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh");
  private static final Pattern OPTION = Pattern.compile("[-+][-\\w]*");

  /** Such as {@code -c} or {@code -ec}. */
  private static final Pattern SCRIPT_FLAG = Pattern.compile("-(?=.*c)[A-Za-z]+");

  /** Such as the {@code -euo} of {@code -euo pipefail}. */
  private static final Pattern TAKES_VALUE =
      Pattern.compile("[-+](?=.*[oO])[A-Za-z]+|--rcfile|--init-file");

  private ShellScripts() {}

  /** Throws if a script among a line's words would get such a value. */
  static void refuseCode(List<String> words, Combination combination) throws JobException {
    if (combination.values().isEmpty()) {
      return;
    }
    List<String> filled = combination.fill(words);
    for (int at = 0; at < filled.size(); at++) {
      String word = filled.get(at);
      if (SHELLS.contains(word.substring(word.lastIndexOf('/') + 1))) {
        int script = findScript(filled, at);
        if (script >= 0) {
          refuseCodeIn(words.get(script), combination);
        }
      }
    }
  }

  /** The place of a shell's first operand if {@code -c} is among the options before it, or -1. */
  private static int findScript(List<String> words, int shell) {
    boolean hasFlag = false;
    int at = shell + 1;
    while (at < words.size() && OPTION.matcher(words.get(at)).matches()) {
      hasFlag |= SCRIPT_FLAG.matcher(words.get(at)).matches();
      at += TAKES_VALUE.matcher(words.get(at)).matches() ? 2 : 1;
    }
    return hasFlag && at < words.size() ? at : -1;
  }

  private static void refuseCodeIn(String script, Combination combination) throws JobException {
    for (String name : Placeholders.in(List.of(script))) {
      String value = combination.values().getOrDefault(name, "");
      if (!value.chars().allMatch(ShellScripts::isPlain)) {
        throw new JobException(
            "the shell would read %s as code; pass it as an argument: sh -c '... \"$1\"' sh {%s}"
                .formatted(RawText.quoted(value), RawText.printable(name)));
      }
    }
  }

  private static boolean isPlain(int c) {
    return c > 127 || Character.isLetterOrDigit(c) || "_./+:,=@%-".indexOf(c) >= 0;
  }
}
