package dev.convene.runtime.source;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Loads a compiled program. As in the JDK's source-file mode, the classes and resources of its
 * source tree come before those of the class path.
 *
 * <p>The first compilation misses a class that the program names only by reflection. Each rank that
 * asks for such a class compiles it.
 */
final class SourceLoader extends ClassLoader {
  private static final String CLASS_FILE = ".class";

  private final Map<String, byte[]> classes;
  private final String root;
  private final ProtectionDomain domain;

  SourceLoader(File file, Compilation compiled) throws MalformedURLException {
    super(getSystemClassLoader());
    classes = new ConcurrentHashMap<>(compiled.classes());
    root = compiled.root();
    CodeSource source = new CodeSource(file.toURI().toURL(), (CodeSigner[]) null);
    domain = new ProtectionDomain(source, null, this, null);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      } else if (!classes.containsKey(name)) {
        compileIfInTree(name);
      }
      byte[] bytes = classes.get(name);
      return bytes == null
          ? getParent().loadClass(name)
          : defineClass(name, bytes, 0, bytes.length, domain);
    }
  }

  @Override
  public @Nullable URL getResource(String name) {
    URL own = findResource(name);
    return own == null ? getParent().getResource(name) : own;
  }

  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    List<URL> all = Collections.list(getParent().getResources(name));
    URL own = findResource(name);
    if (own != null) {
      all.addFirst(own);
    }
    return Collections.enumeration(all);
  }

  @Override
  protected @Nullable URL findResource(String name) {
    try {
      if (classFile(name) != null) {
        return URL.of(new URI("memory", null, "/" + name, null), new ClassFileHandler());
      }
      File file = new File(root, name);
      boolean inTree = !name.startsWith("/") && !("/" + name + "/").contains("/../");
      return inTree && file.exists() ? file.toPath().toUri().toURL() : null;
    } catch (URISyntaxException | MalformedURLException e) {
      throw new IllegalArgumentException(name, e);
    }
  }

  private byte @Nullable [] classFile(String resource) {
    return resource.endsWith(CLASS_FILE)
        ? classes.get(
            resource.substring(0, resource.length() - CLASS_FILE.length()).replace('/', '.'))
        : null;
  }

  private void compileIfInTree(String name) {
    // A nested class is in the file of the class around it.
    String path = name.replace('.', '/');
    for (int end = path.length(); end > 0; end = path.lastIndexOf('$', end - 1)) {
      File file = new File(root, path.substring(0, end) + ".java");
      if (file.isFile()) {
        compile(file);
        return;
      }
    }
  }

  /** An error ends the rank with the status that the JDK gives it. */
  @SuppressWarnings("SystemOut")
  private void compile(File file) {
    try {
      Compilation compiled = SourceCompiler.compile(file.toPath());
      System.err.print(compiled.messages());
      if (!compiled.passed()) {
        System.exit(2);
      }
      compiled.classes().forEach(classes::putIfAbsent);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives the program its own class files, which libraries that work on bytecode read. */
  private final class ClassFileHandler extends URLStreamHandler {
    @Override
    protected URLConnection openConnection(URL location) {
      return new URLConnection(location) {
        @Override
        public void connect() {}

        @Override
        public InputStream getInputStream() throws IOException {
          byte[] bytes = classFile(URI.create(url.toString()).getPath().substring(1));
          if (bytes == null) {
            throw new FileNotFoundException(url.toString());
          }
          return new ByteArrayInputStream(bytes);
        }
      };
    }
  }
}
