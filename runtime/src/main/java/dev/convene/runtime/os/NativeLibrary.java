package dev.convene.runtime.os;

import dev.convene.runtime.job.JobException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Loads the JNI library. An installation has it beside the runtime's jar. A program that has only
 * the jar, as from Maven, gets the copy inside it, which is unpacked and removed again at once.
 */
public final class NativeLibrary {
  /** The system property that names the directory to unpack into. */
  private static final String DIRECTORY_PROPERTY = "convene.native.dir";

  private static final String FILE = "libconvene-" + System.getProperty("os.arch") + ".so";

  private static boolean loaded;

  private NativeLibrary() {}

  /**
   * Loads the library now, so that a failure is an error for the user, and not a class
   * initializer's.
   */
  public static void require() throws JobException {
    try {
      load();
    } catch (SystemException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  @SuppressWarnings("restricted")
  static synchronized void load() {
    if (loaded) {
      return;
    }
    try {
      File installed = new File(jarDirectory(), FILE);
      if (installed.isFile()) {
        System.load(installed.getAbsolutePath());
      } else {
        unpackAndLoad();
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new SystemException("cannot load " + FILE + ": " + e.getMessage());
    }
    loaded = true;
  }

  /** The command knows its own directory, which saves it the search of the class path. */
  private static File jarDirectory() throws IOException {
    String home = System.getProperty("convene.home");
    if (home != null) {
      return new File(home, "lib");
    }
    URL file = NativeLibrary.class.getResource("NativeLibrary.class");
    if (file.openConnection() instanceof JarURLConnection jar) {
      file = jar.getJarFileURL();
    }
    return new File(URI.create(file.toString()).resolve(".").getSchemeSpecificPart());
  }

  @SuppressWarnings("restricted")
  private static void unpackAndLoad() throws IOException {
    String directory = System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir"));
    String advice = "; name another directory with -D" + DIRECTORY_PROPERTY + "=DIR";
    try (InputStream library = NativeLibrary.class.getResourceAsStream(FILE)) {
      if (library == null) {
        throw new IOException("this jar was built for another processor");
      }
      Path copy;
      try {
        copy = Files.createTempFile(Path.of(directory), "libconvene", ".so");
      } catch (IOException e) {
        throw new IOException("no file can be made in " + directory + advice, e);
      }
      try {
        Files.write(copy, library.readAllBytes());
        // On a noexec mount, access(X_OK) fails whatever the file's mode is.
        if (!copy.toFile().setExecutable(true) || !Files.isExecutable(copy)) {
          throw new IOException(directory + " is mounted noexec" + advice);
        }
        System.load(copy.toAbsolutePath().toString());
      } finally {
        Files.delete(copy);
      }
    }
  }
}
