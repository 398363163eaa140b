package dev.convene.runtime.core.stage;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.StagePart;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads the files of a {@link StageList}, one piece at a time. Small files share a piece. Only
 * tasks of {@link Workers} may use it, and one at a time.
 */
public final class StageReader {
  /** A piece has about this many bytes at most. Smaller pieces cost more CPU time. */
  public static final int PIECE = 1 << 20;

  /** What a name and its other parts count for, so that a piece of empty files is small too. */
  private static final int ENTRY_WEIGHT = 1024;

  /** {@code size} counts the bytes of files in it. */
  public record Piece(List<StagePart> parts, long size, boolean last) {}

  private record OpenFile(String path, FileTree.Reader reader, FileTree.Status status) {}

  private final FileTree files;
  private final Iterator<StageList.Entry> entries;
  private final List<StagePart.Program> programs;
  private final CRC32C hash = new CRC32C();
  private @Nullable OpenFile open;
  private long unread;

  public StageReader(FileTree files, StageList list) {
    this.files = files;
    entries = list.entries().iterator();
    programs = list.programs();
  }

  public Piece next() throws JobException {
    List<StagePart> parts = new ArrayList<>();
    long size = 0;
    int room = PIECE;
    while (room > 0 && (open != null || entries.hasNext())) {
      if (open == null) {
        StageList.Entry entry = entries.next();
        parts.add(begin(entry));
        room -= ENTRY_WEIGHT + entry.name().length();
      } else if (unread == 0) {
        parts.add(end(open));
      } else {
        byte[] bytes = read(open, (int) Math.min(unread, room));
        parts.add(new StagePart.Bytes(bytes));
        size += bytes.length;
        room -= bytes.length;
      }
    }
    boolean last = open == null && !entries.hasNext();
    if (last) {
      parts.addAll(programs);
    }
    return new Piece(parts, size, last);
  }

  public void close() {
    if (open != null) {
      open.reader.close();
      open = null;
    }
  }

  private StagePart begin(StageList.Entry entry) throws JobException {
    if (entry.status().kind() == FileTree.Kind.FOLDER) {
      return new StagePart.Folder(entry.name(), entry.status().mode());
    } else if (entry.status().kind() == FileTree.Kind.LINK) {
      return new StagePart.SymbolicLink(entry.name(), files.readLink(entry.source()));
    }
    FileTree.Status status = entry.status();
    open = new OpenFile(entry.source(), files.open(entry.source()), status);
    requireUnchanged(open);
    unread = status.size();
    hash.reset();
    return new StagePart.File(entry.name(), status.mode(), status.size(), status.modified());
  }

  private byte[] read(OpenFile file, int length) throws JobException {
    byte[] bytes = file.reader.read(length);
    if (bytes.length == 0) {
      throw changed(file);
    }
    hash.update(bytes);
    unread -= bytes.length;
    return bytes;
  }

  private StagePart end(OpenFile file) throws JobException {
    if (file.reader.read(1).length > 0) {
      throw changed(file);
    }
    requireUnchanged(file);
    close();
    return new StagePart.End(hash.getValue());
  }

  /** The file must be as it was listed, so that all copies are from one moment. */
  private static void requireUnchanged(OpenFile file) throws JobException {
    FileTree.Status now = file.reader.status();
    if (now.size() != file.status.size() || now.modified() != file.status.modified()) {
      throw changed(file);
    }
  }

  private static JobException changed(OpenFile file) {
    return new JobException(RawText.quoted(file.path) + " has changed during the copy");
  }
}
