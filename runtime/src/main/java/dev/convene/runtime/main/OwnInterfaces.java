package dev.convene.runtime.main;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.Interfaces;

/** Tells the command about this host's network interfaces. */
public final class OwnInterfaces {
  private OwnInterfaces() {}

  /** Whether a value of {@code --iface} fits an interface that is up. */
  public static boolean has(String choice) {
    try {
      Interfaces.find(choice);
      return true;
    } catch (JobException none) {
      return false;
    }
  }
}
