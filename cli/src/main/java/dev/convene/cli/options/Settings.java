package dev.convene.cli.options;

import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Options in the order given. Where only one value can apply, the last one wins.
 *
 * <p>Each line of a batch causes dozens of searches, so these run over arrays.
 */
public final class Settings {
  private final Setting[] settings;
  private final List<Setting> list;

  /** The list must not change afterwards. */
  public Settings(List<Setting> given) {
    settings = new Setting[given.size()];
    for (int i = 0; i < settings.length; i++) {
      settings[i] = given.get(i);
    }
    list = given;
  }

  public List<Setting> list() {
    return list;
  }

  public boolean has(Option option) {
    return last(option).isPresent();
  }

  /** The last setting of this option. */
  public Optional<Setting> last(Option option) {
    for (int i = settings.length - 1; i >= 0; i--) {
      if (settings[i].option() == option) {
        return Optional.of(settings[i]);
      }
    }
    return Optional.empty();
  }

  /** The last setting of any of these options. */
  public Optional<Setting> last(Option... options) {
    for (int i = settings.length - 1; i >= 0; i--) {
      if (isAmong(settings[i].option(), options)) {
        return Optional.of(settings[i]);
      }
    }
    return Optional.empty();
  }

  public List<Setting> all(Option... options) {
    List<Setting> found = new ArrayList<>();
    for (Setting setting : settings) {
      if (isAmong(setting.option(), options)) {
        found.add(setting);
      }
    }
    return found;
  }

  Settings without(Option option) {
    return has(option)
        ? new Settings(list.stream().filter(setting -> setting.option() != option).toList())
        : this;
  }

  private static boolean isAmong(Option option, Option[] options) {
    for (Option other : options) {
      if (other == option) {
        return true;
      }
    }
    return false;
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
