package dev.convene.runtime.core.stage;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.StagePart;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.Staging;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The list of all that is to be copied, with each folder before what is in it. Only a task of
 * {@link Workers} may add to it.
 *
 * <p>A path that the user names is followed if it is a symbolic link. A link inside a folder stays
 * a link if it leads to a place in the same copy, or nowhere. Any other link is followed, since its
 * target would be missing on other hosts.
 */
public final class StageList {
  /** The list is kept in memory on the root. */
  public static final int MAX_ENTRIES = 200_000;

  /** What an entry takes in memory besides its texts. */
  private static final int ENTRY_BYTES = 200;

  /**
   * A file, a folder or a symbolic link.
   *
   * @param name its path in the copy
   * @param source its path on this host
   */
  public record Entry(String name, String source, FileTree.Status status) {
    /** The bytes to copy. */
    public long size() {
      return status.kind() == FileTree.Kind.FILE ? status.size() : 0;
    }
  }

  private final FileTree files;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<String, Entry> topLevel = new HashMap<>();
  private final List<StagePart.Program> programs = new ArrayList<>();

  public StageList(FileTree files) {
    this.files = files;
  }

  /** All that a job stages. */
  public static StageList of(FileTree files, JobSpec spec, boolean spawned) throws JobException {
    Staging staging = Staging.of(spec).orElseThrow();
    StageList list = new StageList(files);
    for (String path : staging.paths()) {
      list.add(path);
    }
    for (Staging.Program program : staging.inherited()) {
      list.addProgram(program, staging, false);
    }
    // A debugger's daemons need the rest of their installation.
    boolean withPrograms = staging.programs() && !spec.has(Feature.DAEMONS);
    for (int app = 0; withPrograms && app < spec.apps().size(); app++) {
      Optional<String> name =
          list.addProgram(Staging.Program.of(spec.apps().get(app)), staging, !spawned);
      if (name.isPresent()) {
        list.programs.add(new StagePart.Program(app, name.get()));
      }
    }
    return list;
  }

  /** Adds a file or a folder, under the last name in its path. */
  public void add(String path) throws JobException {
    String name = lastName(withoutUps(path));
    if (name.isEmpty()) {
      throw new JobException(RawText.quoted(path) + " is the root directory");
    }
    add(name, path);
  }

  public List<Entry> entries() {
    return entries;
  }

  /** The bytes of all files. */
  public long size() {
    return entries.stream().mapToLong(Entry::size).sum();
  }

  List<StagePart.Program> programs() {
    return programs;
  }

  /** About how many bytes the list itself takes. */
  long memory() {
    return entries.stream()
        .mapToLong(entry -> ENTRY_BYTES + (long) entry.name.length() + entry.source.length())
        .sum();
  }

  private void add(String name, String path) throws JobException {
    Entry entry = new Entry(name, path, files.status(path, true));
    Entry earlier = topLevel.putIfAbsent(name, entry);
    if (earlier == null) {
      walk(entry, 0, new ArrayDeque<>());
    } else if (!earlier.status.isSameFile(entry.status)) {
      throw new JobException(
          "%s and %s would both be %s in %s; stage a directory above one of them"
              .formatted(
                  RawText.quoted(earlier.source),
                  RawText.quoted(path),
                  RawText.quoted(name),
                  Staging.VARIABLE));
    }
  }

  /**
   * Returns the program's name in the copy. One that is not {@code required} may be missing here,
   * since a spawn can name a file of the parent's copy or of another host.
   */
  private Optional<String> addProgram(Staging.Program program, Staging staging, boolean required)
      throws JobException {
    String path;
    try {
      path = find(program, staging.directory());
    } catch (JobException e) {
      if (required) {
        throw e;
      }
      return Optional.empty();
    }
    if (!required && StageFolder.isInACopy(path)) {
      return Optional.empty();
    }
    // A program in a staged folder runs from there, where it finds its libraries.
    String name = lastName(path);
    FileTree.Status status = files.status(path, true);
    Optional<String> elsewhere = Optional.empty();
    for (Entry entry : entries) {
      if (entry.status.isSameFile(status)
          && (lastName(entry.name).equals(name) || hasLinkTo(entry, name))) {
        Optional<String> found = Optional.of(sibling(entry, name));
        if (folderOf(entry.source).isSameFile(folderOf(path))) {
          return found;
        }
        elsewhere = elsewhere.isPresent() ? elsewhere : found;
      }
    }
    if (elsewhere.isEmpty()) {
      add(name, path);
    }
    return Optional.of(elsewhere.orElse(name));
  }

  private FileTree.Status folderOf(String file) throws JobException {
    return files.status(file.substring(0, Math.max(1, file.lastIndexOf('/'))), true);
  }

  /** Whether a symbolic link of this name stands beside the entry, and leads to it. */
  private boolean hasLinkTo(Entry file, String name) throws JobException {
    String wanted = sibling(file, name);
    for (Entry entry : entries) {
      if (entry.name.equals(wanted)) {
        return files.status(entry.source, true).isSameFile(file.status);
      }
    }
    return false;
  }

  private static String sibling(Entry entry, String name) {
    return entry.name.substring(0, entry.name.lastIndexOf('/') + 1) + name;
  }

  /** The directory of {@code --wdir} may be one that only other hosts have. */
  private String find(Staging.Program program, String callersDirectory) throws JobException {
    try {
      return files.find(program);
    } catch (JobException e) {
      if (e.failure().status() != Failure.NOT_FOUND) {
        throw e;
      }
      return files.find(program.in(callersDirectory));
    }
  }

  /**
   * @param depth how many folders are above the entry, up to the nearest that was reached by name
   *     or through a link
   * @param above all folders that are above it
   */
  private void walk(Entry entry, int depth, Deque<FileTree.Status> above) throws JobException {
    if (entries.size() == MAX_ENTRIES) {
      throw new JobException(
          "there are more than " + MAX_ENTRIES + " files to stage; pack them into an archive");
    } else if (entry.status.kind() == FileTree.Kind.OTHER) {
      throw new JobException(
          RawText.quoted(entry.source) + " is a pipe, a socket or a device, which has no copy");
    }
    entries.add(entry);
    if (entry.status.kind() != FileTree.Kind.FOLDER) {
      return;
    } else if (above.stream().anyMatch(entry.status::isSameFile)) {
      throw new JobException(
          RawText.quoted(entry.source) + " leads back to a directory above it, by a symbolic link");
    }
    above.push(entry.status);
    for (String name : files.list(entry.source).stream().sorted().toList()) {
      String path = entry.source + "/" + name;
      FileTree.Status own = files.status(path, false);
      Optional<FileTree.Status> target =
          own.kind() == FileTree.Kind.LINK ? outsideTarget(path, depth) : Optional.empty();
      Entry inner = new Entry(entry.name + "/" + name, path, target.orElse(own));
      walk(inner, target.isPresent() ? 0 : depth + 1, above);
    }
    above.pop();
  }

  /** What a link leads to, if that exists and may be outside the copy. */
  private Optional<FileTree.Status> outsideTarget(String link, int depth) throws JobException {
    String target = files.readLink(link);
    List<String> steps = List.of(target.split("/", -1));
    int ups = Collections.frequency(steps, "..");
    // A ".." that follows a name could start from anywhere, since that name may be a link too.
    if (!target.startsWith("/") && ups <= depth && steps.lastIndexOf("..") == ups - 1) {
      return Optional.empty();
    }
    try {
      return Optional.of(files.status(link, true));
    } catch (JobException dangling) {
      return Optional.empty();
    }
  }

  /** The path with no "..". One that follows a link leads above the link's target, and not back. */
  private String withoutUps(String path) throws JobException {
    int up = (path + "/").indexOf("/../");
    if (up < 0) {
      return path;
    }
    String before = path.substring(0, up).replaceAll("(/\\.?)+$", "");
    String parent = before.substring(0, Math.max(0, before.lastIndexOf('/')));
    if (before.isEmpty() || files.status(before, false).isSameFile(files.status(before, true))) {
      return withoutUps(parent + path.substring(up + 3));
    }
    String target = files.readLink(before);
    return withoutUps((target.startsWith("/") ? "" : parent + "/") + target + path.substring(up));
  }

  /** It is empty for the root directory. */
  private static String lastName(String path) {
    String last = "";
    for (String name : path.split("/", -1)) {
      last = name.isEmpty() || name.equals(".") ? last : name;
    }
    return last;
  }
}
