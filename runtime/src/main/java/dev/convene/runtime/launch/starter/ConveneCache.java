package dev.convene.runtime.launch.starter;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The commands of {@code --stage-convene} for another host's shell. They keep each build of Convene
 * in a folder of its own, in the user's cache on that host.
 *
 * <p>A copy is unpacked beside that folder, checked, and then renamed. So a build's folder is whole
 * if it exists, and of two copies at once the first is kept.
 *
 * <p>Each script is one line with no single quote or exclamation mark, so that any login shell
 * passes it on to {@code sh}. Paths are arguments, and never part of a script.
 */
final class ConveneCache {
  /** The exit code of {@link #launch} on a host that needs a copy. */
  static final int MISSING = 120;

  /** That on a host for which no copy would do. Its stderr names the kind of machine. */
  static final int OTHER_MACHINE = 121;

  /** The file of an installation that names its build, as {@code HASH-ARCHITECTURE}. */
  private static final String BUILD_FILE = "conf/build";

  private static final String CACHE = "cache=${XDG_CACHE_HOME:-$HOME/.cache}/convene/builds";

  private static final String LAUNCH =
      String.join(
          "; ",
          "build=$1 own=$2",
          "shift 2",
          CACHE,
          "found=$(cat \"${own%/*}/../" + BUILD_FILE + "\" 2>/dev/null)",
          "[ \"$found\" = \"$build\" ] && exec \"$own\" \"$@\"",
          "[ -x \"$cache/$build/bin/convene\" ] && exec \"$cache/$build/bin/convene\" \"$@\"",
          "[ \"$(uname -sm)\" = \"Linux ${build#*-}\" ] && exit " + MISSING,
          "[ -x \"$own\" ] && exec \"$own\" \"$@\"",
          "echo \"that host is $(uname -sm), and this Convene is for Linux ${build#*-}\" >&2",
          "exit " + OTHER_MACHINE);

  private static final String INSTALL =
      String.join(
          "; ",
          "build=$1",
          CACHE,
          "fail() { echo \"$1\" >&2; exit 1; }",
          "umask 077",
          "mkdir -p \"$cache\" && cd \"$cache\" && new=$(mktemp -d \"$PWD/partial.XXXXXX\") || exit 1",
          "trap \"rm -rf \\\"\\$new\\\"\" EXIT",
          "trap \"exit 1\" HUP INT PIPE TERM",
          // A host that crashes during a copy leaves its folder.
          "find . -maxdepth 1 -name \"partial.*\" -mtime +0 -exec rm -rf {} + 2>/dev/null",
          "mkdir \"$new/$build\" && cd \"$new/$build\" || exit 1",
          "tar -xf - && sha256sum -c "
              + TarStream.CHECKSUMS
              + " >/dev/null || fail \"no whole copy could be made in $cache\"",
          "bin/convene --version >/dev/null </dev/null || fail \"the copy in $cache cannot run\"",
          "cd ../..",
          "mv \"$new/$build\" . 2>/dev/null",
          "[ -x \"$build/bin/convene\" ] || fail \"$cache/$build is damaged, so remove it\"");

  private ConveneCache() {}

  /** The installation that this process runs from. */
  static String home() {
    return System.getProperty("convene.home", "");
  }

  /** This installation's build. It reads a file, so a worker calls it. */
  static String build(Storage storage) throws JobException {
    String path = home() + "/" + BUILD_FILE;
    return storage
        .read(path)
        .orElseThrow(() -> new JobException("--stage-convene cannot read " + RawText.quoted(path)))
        .strip();
  }

  /**
   * Runs {@code command}, which is Convene's usual path and its arguments, if this build is there.
   * Otherwise it runs the build from the cache.
   */
  static List<String> launch(String build, List<String> command) {
    return Stream.concat(Stream.of("sh", "-c", LAUNCH, "sh", build), command.stream()).toList();
  }

  /** Adds the build to the cache, from a {@link TarStream} on its stdin. */
  static List<String> install(String build) {
    return List.of("sh", "-c", INSTALL, "sh", build);
  }
}
