package dev.convene.cli.options;

import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Options in the order given. Where only one value can apply, the last one wins. */
public record Settings(List<Setting> list) {
  public boolean has(Option option) {
    return last(option).isPresent();
  }

  /** The last setting of any of these options. */
  public Optional<Setting> last(Option... options) {
    List<Setting> all = all(options);
    return all.isEmpty() ? Optional.empty() : Optional.of(all.getLast());
  }

  public List<Setting> all(Option... options) {
    List<Option> wanted = List.of(options);
    List<Setting> found = new ArrayList<>();
    for (Setting setting : list) {
      if (wanted.contains(setting.option())) {
        found.add(setting);
      }
    }
    return found;
  }

  public OptionalInt count(Option option) throws JobException {
    Optional<Setting> setting = last(option);
    return setting.isPresent() ? OptionalInt.of(setting.get().count()) : OptionalInt.empty();
  }

  /** The file or folder that an option names, if it was given. */
  public Optional<String> path(Option option) throws JobException {
    Optional<Setting> setting = last(option);
    return setting.isPresent() ? Optional.of(setting.get().path()) : Optional.empty();
  }

  public Duration time(Option option, Duration otherwise) throws JobException {
    Optional<Setting> setting = last(option);
    return setting.isPresent() ? setting.get().time() : otherwise;
  }
}
