package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/**
 * An option as it was given.
 *
 * @param flag how the user spelled it, or the variable that stood for it, for errors to quote
 * @param hydraOnly whether that spelling exists only in Hydra
 */
public record Setting(Option option, String flag, List<String> values, boolean hydraOnly) {
  /** An option that another flag or a variable stands for. */
  static Setting of(Option option, String flag, String... values) {
    return new Setting(option, flag, List.of(values), false);
  }

  /**
   * Stands for a flag or a variable that Convene cannot honour. The user is told "FLAG is ignored:
   * REASON", once; see {@link CommandLine#warnings}.
   */
  static Setting ignored(String flag, String reason) {
    return new Setting(Option.IGNORED, flag, List.of(reason), false);
  }

  /** Its flag. For an MCA parameter or an old spelling, that of the option that it stands for. */
  public String ownFlag() {
    boolean own = option.names.contains(flag.substring(flag.startsWith("--") ? 2 : 1));
    return own ? flag : option.dashed(option.names.getFirst());
  }

  /** Its value, or the first of its two. */
  public String text() {
    return values.getFirst();
  }

  public String second() {
    return values.getLast();
  }

  public int count() throws JobException {
    return number(1);
  }

  public int number(int least) throws JobException {
    int count = Ranges.number(text());
    if (count < least) {
      throw needs("a whole number from " + least + " to 999999999");
    }
    return count;
  }

  public Duration time() throws JobException {
    int seconds = Ranges.number(text());
    if (seconds >= 0) {
      // The full syntax takes a regular expression, which would slow each line of a batch.
      return Duration.ofSeconds(seconds);
    }
    Duration time = Times.parse(text()).orElseThrow(() -> needs(Times.WANTED));
    // Round up to a millisecond, the unit of timers. To some of them, 0 means no limit.
    return time.plusNanos(999_999).truncatedTo(ChronoUnit.MILLIS);
  }

  /** The items of a list with commas or semicolons. */
  public List<String> items() {
    List<String> items = new ArrayList<>(List.of(text().replace(';', ',').split(",", -1)));
    items.replaceAll(String::strip);
    items.removeIf(String::isEmpty);
    return items;
  }

  /** The name of a file or folder. */
  public String path() throws JobException {
    if (text().isEmpty()) {
      throw needs("a name");
    } else if (isOption(text())) {
      // The user forgot the name. If '--log --resume' were accepted, it would rerun a whole batch.
      throw new JobException(
          flag + " needs a name, but the option " + text().split("=", 2)[0] + " follows it");
    }
    return text();
  }

  static boolean isOption(String word) {
    return word.startsWith("-")
        && Option.named(word.split("=", 2)[0].substring(word.startsWith("--") ? 2 : 1)).isPresent();
  }

  /** The error for a bad value. */
  public JobException needs(String what) {
    return new JobException(flag + " needs " + what + ", not " + RawText.quoted(text()));
  }

  /** The same error, with this option named as its source. */
  public JobException wrap(JobException cause) {
    return new JobException(flag + ": " + cause.getMessage());
  }
}
