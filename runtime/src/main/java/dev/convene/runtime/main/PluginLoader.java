package dev.convene.runtime.main;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.plugin.Plugins;
import dev.convene.runtime.spi.LaunchPlugin;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** Loads launch plugins from the jars that the user names. */
final class PluginLoader {
  private PluginLoader() {}

  /**
   * The standard plugins, and those in these jars. The class path is not searched, since that takes
   * milliseconds.
   */
  static Plugins load(List<String> jars) throws JobException {
    List<LaunchPlugin> all = new ArrayList<>(Plugins.standard().all());
    for (String jar : jars) {
      if (!all.addAll(pluginsIn(jar))) {
        throw new JobException(
            RawText.quoted(jar) + " is missing, or provides no " + LaunchPlugin.class.getName());
      }
    }
    return Plugins.of(all);
  }

  private static List<LaunchPlugin> pluginsIn(String jar) throws JobException {
    try {
      URL[] path = {Path.of(jar).toUri().toURL()};
      ClassLoader loader = new URLClassLoader(path, LaunchPlugin.class.getClassLoader());
      List<LaunchPlugin> found = new ArrayList<>();
      ServiceLoader.load(LaunchPlugin.class, loader).forEach(found::add);
      return found;
    } catch (MalformedURLException
        | InvalidPathException
        | ServiceConfigurationError
        | LinkageError e) {
      throw new JobException(
          "cannot load the plugin " + RawText.quoted(jar) + ": " + RawText.printable(e.toString()));
    }
  }
}
