package dev.convene.runtime.os;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/**
 * Finds whether a JVM program brings a package {@code mpi} of its own, as with Open MPI's or MPJ's
 * jar. The JVM never looks on the class path for a package that a module has, so such a program
 * must not get Convene's module.
 */
final class MpiPackageSearch {
  private static final String PACKAGE = "mpi/";

  /** The start of the name of Convene's own jar, which a build may have copied beside a program. */
  private static final String OWN_JAR = "convene-mpi";

  /** The jars that were read, by their device and inode. Manifests may name each other. */
  private final Set<String> seen = new HashSet<>();

  private MpiPackageSearch() {}

  /** Searches a jar, and what the Class-Path of its manifest names. */
  static boolean inJar(String path) {
    return new MpiPackageSearch().search(path);
  }

  /** Searches a class path as {@code java} reads it in this working directory. */
  static boolean onClassPath(String classPath, String directory) {
    MpiPackageSearch search = new MpiPackageSearch();
    for (String entry : classPath.split(":", -1)) {
      String path = entry.startsWith("/") ? entry : directory + "/" + entry;
      if (path.endsWith("/*")
          ? search.searchJarsIn(path.substring(0, path.length() - 1))
          : search.search(path)) {
        return true;
      }
    }
    return false;
  }

  private boolean searchJarsIn(String folder) {
    for (String name : Directories.list(folder)) {
      if (name.toLowerCase(Locale.ROOT).endsWith(".jar") && search(folder + name)) {
        return true;
      }
    }
    return false;
  }

  private boolean search(String path) {
    Optional<FileStatus> found = FileStatus.of(path);
    if (found.isEmpty()) {
      return false;
    }
    FileStatus file = found.get();
    if (file.isDirectory()) {
      for (String name : Directories.list(path + "/" + PACKAGE)) {
        if (isInPackage(PACKAGE + name)) {
          return true;
        }
      }
      return false;
    }
    return file.isRegular()
        && !path.startsWith(OWN_JAR, path.lastIndexOf('/') + 1)
        && seen.add(file.device() + " " + file.inode())
        && searchJar(path);
  }

  /** Java opens only the names that suit its locale, so it gets a descriptor. */
  private boolean searchJar(String path) {
    int descriptor = Descriptors.open(path, Descriptors.O_RDONLY, 0);
    if (descriptor < 0) {
      return false;
    }
    Manifest manifest;
    try (JarFile jar = new JarFile(new File("/proc/self/fd/" + descriptor), false)) {
      for (Enumeration<JarEntry> entries = jar.entries(); entries.hasMoreElements(); ) {
        if (isInPackage(entries.nextElement().getName())) {
          return true;
        }
      }
      manifest = jar.getManifest();
    } catch (IOException noJar) {
      // The rank's JVM skips it too, or reports it.
      return false;
    } finally {
      Descriptors.close(descriptor);
    }
    String urls =
        manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
    return urls != null && searchUrls(urls, path.substring(0, path.lastIndexOf('/') + 1));
  }

  private boolean searchUrls(String urls, String folder) {
    for (StringTokenizer each = new StringTokenizer(urls); each.hasMoreTokens(); ) {
      String path = pathOf(each.nextToken());
      if (search(path.startsWith("/") ? path : folder + path)) {
        return true;
      }
    }
    return false;
  }

  /** The JVM also takes a path with characters that a URL should have escaped. */
  private static String pathOf(String url) {
    try {
      String path = new URI(url).getPath();
      return path == null ? url : path;
    } catch (URISyntaxException unescaped) {
      return url;
    }
  }

  private static boolean isInPackage(String entry) {
    return entry.startsWith(PACKAGE)
        && entry.endsWith(".class")
        && entry.indexOf('/', PACKAGE.length()) < 0;
  }
}
