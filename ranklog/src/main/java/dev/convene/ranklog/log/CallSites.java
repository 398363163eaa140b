package dev.convene.ranklog.log;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A log's call sites. The record of a call has the number of its site in the place of its name. */
final class CallSites {
  /** The tag of a CODE record for a source file. Otherwise it is for an ELF file. */
  static final int SOURCE_FILE = 1;

  private static final int MAX_TEXT_BYTES = 4096;

  private record Code(CallSite.ElfFile file, boolean isSource) {}

  private record Entry(int name, CallSite site) {}

  private final List<Entry> entries = new ArrayList<>();

  void read(LogFile log) throws IOException {
    List<Code> files = new ArrayList<>();
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (RecordCursor record = log.calls(LogFormat.DEFINITIONS); record.advance(); ) {
      if (record.kind() == RecordKind.TEXT && text.size() < MAX_TEXT_BYTES) {
        text.writeBytes(record.label());
      } else if (record.kind() == RecordKind.CODE) {
        var file = new CallSite.ElfFile(take(text), record.bytes(), record.start(), record.end());
        files.add(new Code(file, record.tag() == SOURCE_FILE));
      } else if (record.kind() == RecordKind.SITE) {
        if (record.tag() != LogFormat.FIRST_SITE + entries.size()
            || record.peer() < 1
            || record.peer() > files.size()) {
          throw log.damaged("its call site " + record.tag() + " is out of order");
        }
        Code code = files.get(record.peer() - 1);
        String function = take(text);
        entries.add(
            new Entry(
                record.name(),
                code.isSource()
                    ? new CallSite.Line(code.file().path(), (int) record.start(), function)
                    : new CallSite.Address(code.file(), record.start())));
      }
    }
  }

  /** The index in the name table, for the name field of a record. */
  int name(int field) {
    return isSite(field) ? entries.get(field - LogFormat.FIRST_SITE).name() : field;
  }

  @Nullable CallSite site(int field) {
    return isSite(field) ? entries.get(field - LogFormat.FIRST_SITE).site() : null;
  }

  private boolean isSite(int field) {
    return field >= LogFormat.FIRST_SITE && field - LogFormat.FIRST_SITE < entries.size();
  }

  private static String take(ByteArrayOutputStream text) {
    String taken = PreambleReader.text(ByteBuffer.wrap(text.toByteArray()), 0, text.size());
    text.reset();
    return taken;
  }
}
