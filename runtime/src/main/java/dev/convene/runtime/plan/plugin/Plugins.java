package dev.convene.runtime.plan.plugin;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.spi.LaunchPlugin;
import dev.convene.runtime.text.Globs;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/** The launch plugins of one process. */
public record Plugins(List<LaunchPlugin> all) {
  private static final int MAX_BLOB = 1 << 20;

  /** What the plugins give the ranks of one host. */
  public record Additions(Map<String, String> variables, Map<String, Value> keys)
      implements LaunchPlugin.Launch {
    @Override
    public void variable(String name, String value) {
      if (name.isEmpty() || name.indexOf('=') >= 0 || (name + value).indexOf(0) >= 0) {
        throw new IllegalArgumentException(RawText.quoted(name) + " cannot be set to that value");
      }
      variables.put(name, value);
    }

    @Override
    public void key(String name, String value) {
      if ((name + value).indexOf(0) >= 0) {
        throw new IllegalArgumentException("the key " + RawText.quoted(name) + " holds a NUL");
      }
      keys.put(name, Value.of(value));
    }
  }

  /** The plugins that ship with Convene. */
  public static Plugins standard() {
    return new Plugins(List.of(new FabricVariables(), new TransportKey()));
  }

  /** Checks that no two plugins have the same name, since a blob finds its plugin by name. */
  public static Plugins of(List<LaunchPlugin> all) throws JobException {
    Set<String> names = new HashSet<>();
    for (LaunchPlugin plugin : all) {
      if (!names.add(plugin.name())) {
        throw new JobException("two launch plugins have the name " + RawText.quoted(plugin.name()));
      }
    }
    return new Plugins(all);
  }

  /**
   * Adds the withheld variables that a plugin asks for to the inherited ones, and drops the other
   * withheld variables.
   */
  public Environment forward(Environment environment) throws JobException {
    if (environment.withheld().isEmpty()) {
      return environment;
    }
    Map<String, String> inherited = new LinkedHashMap<>(environment.inherited());
    for (LaunchPlugin plugin : all) {
      call(
          plugin,
          () ->
              environment
                  .withheld()
                  .forEach(
                      (name, value) -> {
                        if (Globs.matches(name, plugin.includes())
                            && !Globs.matches(name, plugin.excludes())) {
                          inherited.put(name, value);
                        }
                      }));
    }
    return new Environment(inherited, environment.chosen(), Map.of());
  }

  /** Runs on the Head, once for each job. Returns each plugin's blob by the plugin's name. */
  public Map<String, byte[]> prepare(Map<String, String> variables, LongSupplier random)
      throws JobException {
    Map<String, byte[]> blobs = new LinkedHashMap<>();
    for (LaunchPlugin plugin : all) {
      call(
          plugin,
          () ->
              plugin
                  .prepare(variables, random)
                  .ifPresent(blob -> blobs.put(plugin.name(), checked(blob))));
    }
    return blobs;
  }

  /** Runs on each host of a job, and gives each plugin the blob that it has prepared. */
  public Additions apply(Map<String, byte[]> blobs) throws JobException {
    Additions additions = new Additions(new LinkedHashMap<>(), new LinkedHashMap<>());
    for (Map.Entry<String, byte[]> blob : blobs.entrySet()) {
      LaunchPlugin plugin = named(blob.getKey());
      call(plugin, () -> plugin.apply(blob.getValue().clone(), additions));
    }
    return additions;
  }

  private LaunchPlugin named(String name) throws JobException {
    for (LaunchPlugin plugin : all) {
      if (plugin.name().equals(name)) {
        return plugin;
      }
    }
    throw new JobException(
        "there is no launch plugin " + RawText.quoted(name) + "; every host needs the same jars");
  }

  private static byte[] checked(byte[] blob) {
    if (blob.length > MAX_BLOB) {
      throw new IllegalArgumentException("its blob is over the limit of " + MAX_BLOB + " bytes");
    }
    return blob;
  }

  private static void call(LaunchPlugin plugin, Runnable work) throws JobException {
    try {
      work.run();
    } catch (Exception | LinkageError | AssertionError | StackOverflowError e) {
      throw new JobException(
          "the launch plugin "
              + RawText.quoted(plugin.name())
              + " failed: "
              + RawText.printable(e.toString()));
    }
  }
}
