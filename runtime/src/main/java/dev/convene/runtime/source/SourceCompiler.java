package dev.convene.runtime.source;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.lang.module.ResolvedModule;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javax.lang.model.SourceVersion;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles a source file in memory, with the files that it uses from its source tree. The compiler
 * sees the class path and the modules of this JVM.
 */
final class SourceCompiler {
  /** The JVM's options that mean the same to the compiler. The JVM gives each as NAME=VALUE. */
  private static final Set<String> SHARED_OPTIONS =
      Set.of(
          "--module-path",
          "--add-exports",
          "--limit-modules",
          "--patch-module",
          "--upgrade-module-path");

  /**
   * The compiler gets this module on its class path. As a module it would forbid a program to have
   * a package {@code mpi} of its own.
   */
  private static final String MPI_MODULE = "dev.convene.mpi";

  private SourceCompiler() {}

  static Compilation compile(Path file) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    List<JavaFileObject> source = List.of(new SourceFile(file));
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
      // The source path depends on the file's package. The second task reports syntax errors.
      JavacTask parser = (JavacTask) compiler.getTask(null, files, _ -> {}, null, null, source);
      CompilationUnitTree unit = parser.parse().iterator().next();
      String prefix = unit.getPackage() == null ? "" : unit.getPackageName() + ".";
      List<String> topLevel = new ArrayList<>();
      for (Tree declaration : unit.getTypeDecls()) {
        if (declaration instanceof ClassTree type) {
          topLevel.add(prefix + type.getSimpleName());
        }
      }
      Path root = root(file, prefix);
      files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of(root));
      files.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath(files));
      StringWriter messages = new StringWriter();
      ClassFiles output = new ClassFiles(files);
      boolean passed = compiler.getTask(messages, output, null, options(), null, source).call();
      return new Compilation(
          passed, messages.toString(), root.toString(), topLevel, output.classes);
    }
  }

  /** The directory above those of the file's package, or its own if they have other names. */
  private static Path root(Path file, String packagePrefix) {
    Path directory = file.toAbsolutePath().normalize().resolveSibling("");
    Path packagePath = Path.of(packagePrefix.replace('.', '/'));
    return packagePrefix.isEmpty() || !directory.endsWith(packagePath)
        ? directory
        : directory.resolve("../".repeat(packagePath.getNameCount())).normalize();
  }

  private static List<Path> classPath(StandardJavaFileManager files) {
    List<Path> path = new ArrayList<>();
    ModuleLayer.boot()
        .configuration()
        .findModule(MPI_MODULE)
        .flatMap(module -> module.reference().location())
        .ifPresent(location -> path.add(Path.of(location)));
    files.getLocationAsPaths(StandardLocation.CLASS_PATH).forEach(path::add);
    return path;
  }

  /** The modules that this JVM has from its module path, but for {@link #MPI_MODULE}. */
  private static List<String> libraryModules() {
    List<String> names = new ArrayList<>();
    for (ResolvedModule module : ModuleLayer.boot().configuration().modules()) {
      Optional<URI> location = module.reference().location();
      if (location.isPresent()
          && "file".equals(location.get().getScheme())
          && !module.name().equals(MPI_MODULE)) {
        names.add(module.name());
      }
    }
    return names;
  }

  /** Those of the JDK's source-file mode, with the names of local variables for a debugger. */
  private static List<String> options() {
    List<String> options =
        new ArrayList<>(
            List.of(
                "-g",
                "-proc:none",
                "-Xprefer:source",
                "-Xdiags:verbose",
                "-Xlint:deprecation,unchecked,-options",
                "-XDsourceLauncher",
                "-XDsuppressNotes"));
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      String[] parts = option.split("=", 2);
      if (SHARED_OPTIONS.contains(parts[0])) {
        options.add(option);
      } else if (option.equals("--enable-preview")) {
        options.addAll(List.of(option, "--source", String.valueOf(Runtime.version().feature())));
      } else if (parts[0].equals("--add-modules")) {
        for (String module : parts[1].split(",", -1)) {
          if (module.equals("ALL-MODULE-PATH")) {
            options.add("--add-modules=" + String.join(",", libraryModules()));
          } else if (!module.equals("ALL-DEFAULT") && !module.equals("ALL-SYSTEM")) {
            // Only the JVM knows those two.
            options.add("--add-modules=" + module);
          }
        }
      }
    }
    return options;
  }

  /** A file whose public class may have any name. Messages name the file as the user did. */
  private static final class SourceFile extends SimpleJavaFileObject {
    private final String name;
    private final String text;

    SourceFile(Path file) throws IOException {
      super(file.toUri(), Kind.SOURCE);
      name = file.toString();
      text = new String(Files.readAllBytes(file), Charset.defaultCharset());
    }

    @Override
    public String getName() {
      return name;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return text;
    }

    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
      return kind == Kind.SOURCE && SourceVersion.isIdentifier(simpleName);
    }
  }

  /** Keeps the compiler's output in memory. */
  private static final class ClassFiles extends ForwardingJavaFileManager<JavaFileManager> {
    final Map<String, byte[]> classes = new HashMap<>();

    ClassFiles(JavaFileManager files) {
      super(files);
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
        Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
      return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
        @Override
        public OutputStream openOutputStream() {
          return new ByteArrayOutputStream() {
            @Override
            public void close() {
              classes.put(name, toByteArray());
            }
          };
        }
      };
    }

    /** The compiler asks this of a patched module, and the JDK's own manager knows only its own. */
    @Override
    public boolean contains(Location location, FileObject file) throws IOException {
      return !(file instanceof SourceFile) && super.contains(location, file);
    }
  }
}
