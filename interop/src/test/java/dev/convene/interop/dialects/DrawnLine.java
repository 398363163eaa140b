package dev.convene.interop.dialects;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A command line of count, mapping, ranking and binding options, drawn from a seed. {@code P}
 * stands for the program. The hosts are a, b and c, and the files {@code slots}, {@code counts} and
 * {@code names} list them.
 */
final class DrawnLine {
  private final SplittableRandom random;
  private final List<String> words = new ArrayList<>();

  private DrawnLine(long seed) {
    random = new SplittableRandom(seed);
  }

  static String of(Launcher launcher, long seed) {
    DrawnLine line = new DrawnLine(seed);
    switch (launcher) {
      case MPICH -> line.mpich();
      case INTEL -> line.intel();
      case OPENMPI4, OPENMPI5 -> line.openMpi(launcher == Launcher.OPENMPI4);
    }
    line.programs();
    return String.join(" ", line.words);
  }

  private void openMpi(boolean four) {
    sometimes(60, any("-H " + hosts(10), "-H " + hosts(4), "--hostfile slots"));
    String part = any("socket", "socket", "numa", "l3cache", "l2cache", "core", "hwthread");
    String wide = any("socket", "numa", "node");
    sometimes(
        80,
        any(
            "--map-by " + any("slot", "node"),
            "--map-by " + part,
            "--map-by " + part,
            "--map-by " + part + ":span",
            "--map-by ppr:" + upTo(3) + ":" + wide + any("", "", ":PE=2"),
            "--map-by " + any("slot", wide) + ":PE=" + any("2", "2", "3"),
            any("-N ", "-N ", "-npersocket ") + upTo(3)));
    String across = any("socket", "numa", "core") + any("", ":span", ":fill");
    sometimes(30, "--rank-by " + any("slot", "node", four ? across : any("fill", "span")));
    sometimes(
        45,
        "--bind-to "
            + any("none", "core", "core", "core:overload-allowed", "hwthread", "numa", "socket"));
    sometimes(15, "--oversubscribe");
    sometimes(10, "--use-hwthread-cpus");
  }

  private void mpich() {
    sometimes(70, any("-hosts " + hosts(4), "-hosts a,b,a", "-f counts", "-f names"));
    sometimes(30, "-ppn " + upTo(4));
    String part = any("socket", "numa", "l3cache", "l2cache", "core", "hwthread");
    sometimes(70, "-bind-to " + any(part, part, "core", "core:2", "hwthread", "rr", "none"));
    sometimes(40, "-map-by " + any("socket", "numa", "l2cache", "core", "core:2", "hwthread"));
  }

  /** Intel's launcher counts the real cores as slots, so each line says how many a host takes. */
  private void intel() {
    String perHost = " " + any("-ppn " + upTo(3), "-ppn " + upTo(8), "-perhost 2", "-rr");
    words.add(
        any(
            perHost.strip(),
            any("-hosts " + hosts(4), "-hosts a,b,a") + perHost,
            "-f " + any("counts", "names") + perHost,
            "-machinefile " + any("counts", "names") + any("", perHost)));
    sometimes(10, any("-bind-to core", "-map-by socket"));
  }

  private void programs() {
    if (random.nextInt(100) < 15) {
      words.add("-n " + upTo(3) + " P : -n " + upTo(3));
    } else {
      sometimes(85, "-n " + upTo(random.nextInt(4) == 0 ? 12 : 6));
    }
    words.add("P");
  }

  private String hosts(int slots) {
    return "a:" + upTo(slots) + ",b:" + upTo(slots) + any("", ",c:" + upTo(slots));
  }

  private void sometimes(int percent, String option) {
    if (random.nextInt(100) < percent) {
      words.add(option);
    }
  }

  private int upTo(int most) {
    return 1 + random.nextInt(most);
  }

  private String any(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
