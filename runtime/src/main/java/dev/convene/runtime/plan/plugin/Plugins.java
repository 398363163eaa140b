package dev.convene.runtime.plan.plugin;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.spi.LaunchPlugin;
import dev.convene.runtime.text.Globs;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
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

  /** Those that ship. */
  public static Plugins standard() {
    return new Plugins(List.of(new FabricVariables(), new TransportKey()));
  }

  /**
   * Those that ship, and those in these jars. With none, no class path is searched: that takes
   * milliseconds.
   */
  public static Plugins load(List<String> jars) throws JobException {
    List<LaunchPlugin> all = new ArrayList<>(standard().all());
    for (String jar : jars) {
      try {
        URL[] path = {Path.of(jar).toUri().toURL()};
        int before = all.size();
        ServiceLoader.load(
                LaunchPlugin.class, new URLClassLoader(path, LaunchPlugin.class.getClassLoader()))
            .forEach(all::add);
        if (all.size() == before) {
          throw new JobException(
              RawText.quoted(jar) + " is missing, or provides no " + LaunchPlugin.class.getName());
        }
      } catch (MalformedURLException
          | InvalidPathException
          | ServiceConfigurationError
          | LinkageError e) {
        throw new JobException(
            "cannot load the plugin "
                + RawText.quoted(jar)
                + ": "
                + RawText.printable(e.toString()));
      }
    }
    Set<String> names = new HashSet<>();
    for (LaunchPlugin plugin : all) {
      if (!names.add(plugin.name())) {
        throw new JobException("two launch plugins have the name " + RawText.quoted(plugin.name()));
      }
    }
    return new Plugins(all);
  }

  /** The environment with those withheld variables that a plugin asks for, and without the rest. */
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

  /** Each plugin's blob, by its name. */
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
