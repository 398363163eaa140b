package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Hwloc;
import dev.convene.runtime.os.probe.ProcFiles;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets the topology from the hwloc that a rank uses, on a worker thread.
 *
 * <ol>
 *   <li>The rank's {@code /proc/PID/maps} names its libhwloc, so the XML is of a version that it
 *       reads. An Open MPI that has hwloc built in gets the system's, and discovers the topology
 *       itself if it cannot load that.
 *   <li>A rank whose environment sets hwloc up gets nothing, since the XML would override that.
 *   <li>{@link HwlocCache} may have a result that is still valid.
 *   <li>Otherwise {@code lib/convene-hwloc} discovers it. If the rank does not wait for that, the
 *       result serves later jobs.
 * </ol>
 */
final class HwlocExporter implements Hwloc {
  /** The soname of every release of hwloc 2. */
  private static final String SONAME = "libhwloc.so.15";

  private static final String OPEN_MPI = "/libopen-pal";
  private static final String LIBRARY_PATH = "LD_LIBRARY_PATH";
  private static final int MAX_BYTES = 8 << 20;

  private final EventLoop loop;
  private @Nullable Executor worker;

  // Only the worker uses these two.
  private final Map<String, String> inMemory = new HashMap<>();
  private boolean missedBefore;

  HwlocExporter(EventLoop loop) {
    this.loop = loop;
  }

  @Override
  public void export(Request request, Consumer<Optional<String>> done) {
    if (request.requested()) {
      // On another thread, because Open MPI must not wait behind a discovery for later jobs.
      loop.workers().execute(() -> queueUnlessOpenMpi(request, done));
    } else {
      queue(request, done);
    }
  }

  private void queueUnlessOpenMpi(Request request, Consumer<Optional<String>> done) {
    boolean openMpi = Program.under(request.pid()).maps().contains(OPEN_MPI);
    loop.soon(
        () -> {
          if (openMpi) {
            done.accept(Optional.empty());
          } else {
            queue(request, done);
          }
        });
  }

  private void queue(Request request, Consumer<Optional<String>> done) {
    if (worker == null) {
      var threads = loop.threads().factory("hwloc", 0);
      worker =
          new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    }
    Consumer<String> answer =
        xml -> loop.soon(() -> done.accept(xml.isEmpty() ? Optional.empty() : Optional.of(xml)));
    try {
      worker.execute(() -> find(request, answer));
    } catch (OutOfMemoryError noThread) {
      answer.accept("");
    }
  }

  /** Answers once, with the XML or with an empty text. */
  private void find(Request request, Consumer<String> answer) {
    Program program = Program.under(request.pid());
    int pid = program.pid();
    String library = library(program.maps(), request.mpich());
    String variables = library.isEmpty() ? "" : HwlocCache.read("/proc/" + pid + "/environ");
    if (variables.isEmpty() || setsUpHwloc("\0" + variables)) {
      answer.accept("");
      return;
    }
    String libraryPath = valueOf(LIBRARY_PATH, "\0" + variables + "\0");
    String devices = request.mpich() ? "all" : "important";
    var cache = new HwlocCache(inMemory, library, libraryPath, devices, request.useCacheFile());
    Optional<String> known = cache.get();
    if (known.isPresent()) {
      answer.accept(known.get());
    } else if (request.awaitDiscovery() || request.requested()) {
      String xml = discover(library, libraryPath, devices);
      cache.put(xml);
      answer.accept(xml);
    } else {
      answer.accept("");
      // Without a cache file, only another job of this Node can use the result.
      if (cache.canBeKept() && (cache.hasFile() || missedBefore)) {
        cache.put(discover(library, libraryPath, devices));
      }
      missedBefore = true;
    }
  }

  /** A rank's program, which may run under a wrapper, and the files that it has mapped. */
  private record Program(int pid, String maps) {
    static Program under(int rankPid) {
      String maps = HwlocCache.read("/proc/" + rankPid + "/maps");
      if (maps.contains("/libmpi") || maps.contains("/libpmi") || maps.contains("/libjvm")) {
        return new Program(rankPid, maps);
      }
      int pid = ProcFiles.program(rankPid);
      return new Program(pid, HwlocCache.read("/proc/" + pid + "/maps"));
    }
  }

  /** What to pass to dlopen for a process with these mappings; empty if no hwloc suits it. */
  private static String library(String maps, boolean mpich) {
    int name = maps.indexOf("/" + SONAME);
    if (name >= 0) {
      int start = maps.indexOf('/', maps.lastIndexOf('\n', name) + 1);
      return maps.substring(start, (maps + "\n").indexOf('\n', name));
    }
    return !mpich && maps.contains(OPEN_MPI) && !maps.contains("/libhwloc") ? SONAME : "";
  }

  /** Open MPI and libpmix each have a parameter, ending in topo_file, that names an XML file. */
  private static boolean setsUpHwloc(String variables) {
    return variables.contains("\0HWLOC_") || variables.contains("_topo_file=");
  }

  private static String valueOf(String name, String variables) {
    int at = variables.indexOf("\0" + name + "=");
    return at < 0
        ? ""
        : variables.substring(at + name.length() + 2, variables.indexOf('\0', at + 1));
  }

  /** Returns an empty text if anything fails. The program limits its own time. */
  private static String discover(String library, String libraryPath, String devices) {
    File program = new File(System.getProperty("convene.home", ""), "lib/convene-hwloc");
    ProcessBuilder builder =
        new ProcessBuilder(program.getPath(), library, devices)
            .redirectInput(new File("/dev/null"))
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    // No other variable may affect a result that later jobs share.
    builder.environment().clear();
    if (!libraryPath.isEmpty()) {
      builder.environment().put(LIBRARY_PATH, libraryPath);
    }
    try (InputStream output = builder.start().getInputStream()) {
      String xml = RawText.decode(output.readNBytes(MAX_BYTES));
      return HwlocCache.isWhole(xml) ? xml : "";
    } catch (IOException notInstalled) {
      return "";
    }
  }
}
