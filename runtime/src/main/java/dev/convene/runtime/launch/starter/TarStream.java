package dev.convene.runtime.launch.starter;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.StagePart;
import dev.convene.runtime.core.stage.StageReader;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * Turns the pieces of a {@link StageReader} into a POSIX tar archive. Its last member lists the
 * files' hashes for {@code sha256sum -c}, so an archive that is cut short fails that check.
 */
final class TarStream {
  static final String CHECKSUMS = "SHA256SUMS";

  private static final int BLOCK = 512;

  // The offsets of a header's fields.
  private static final int MODE = 100;
  private static final int OWNER = 108;
  private static final int GROUP = 116;
  private static final int SIZE = 124;
  private static final int MODIFIED = 136;
  private static final int CHECKSUM = 148;
  private static final int TYPE = 156;
  private static final int TARGET = 157;
  private static final int MAGIC = 257;
  private static final int PREFIX = 345;

  private static final int MAX_NAME = 100;
  private static final int MAX_PREFIX = 155;

  private final StringBuilder checksums = new StringBuilder();
  private final MessageDigest hash = sha256();
  private StagePart.File file = new StagePart.File("", 0, 0, 0);

  byte[] encode(StageReader.Piece piece) throws JobException {
    ByteWriter out = new ByteWriter();
    for (StagePart part : piece.parts()) {
      switch (part) {
        case StagePart.Folder folder ->
            out.bytes(header('5', new StagePart.File(folder.name(), 0700, 0, 0), ""));
        case StagePart.SymbolicLink link ->
            out.bytes(header('2', new StagePart.File(link.name(), 0777, 0, 0), link.target()));
        case StagePart.File next -> {
          file = next;
          out.bytes(header('0', next, ""));
        }
        case StagePart.Bytes bytes -> {
          out.bytes(bytes.bytes());
          hash.update(bytes.bytes());
        }
        case StagePart.End _ -> {
          out.bytes(padding(file.size()));
          checksums.append(HexFormat.of().formatHex(hash.digest()) + "  " + file.name() + "\n");
        }
        case StagePart.Program _ -> throw new IllegalArgumentException("an archive has no program");
      }
    }
    if (piece.last()) {
      byte[] list = RawText.encode(checksums.toString());
      out.bytes(header('0', new StagePart.File(CHECKSUMS, 0600, list.length, file.modified()), ""));
      out.bytes(list).bytes(padding(list.length)).bytes(new byte[2 * BLOCK]);
    }
    return out.toArray();
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
  }

  private static byte[] padding(long size) {
    return new byte[Math.floorMod(-size, BLOCK)];
  }

  /** A file's time is kept, since a JVM uses its AOT cache only with jars of the same time. */
  private static byte[] header(char type, StagePart.File member, String target)
      throws JobException {
    int slash = member.name().lastIndexOf('/');
    byte[] prefix = RawText.encode(member.name().substring(0, Math.max(0, slash)));
    byte[] name = RawText.encode(member.name().substring(slash + 1));
    byte[] link = RawText.encode(target);
    if (prefix.length > MAX_PREFIX || name.length > MAX_NAME || link.length > MAX_NAME) {
      throw new JobException(RawText.quoted(member.name()) + " has too long a name for tar");
    }
    ByteBuffer header = ByteBuffer.allocate(BLOCK).put(name).put(PREFIX, prefix).put(TARGET, link);
    header.put(MODE, octal(member.mode(), 7)).put(OWNER, octal(0, 7)).put(GROUP, octal(0, 7));
    header.put(SIZE, octal(member.size(), 11));
    header.put(MODIFIED, octal(Math.max(0, member.modified() / 1_000_000_000), 11));
    header.put(TYPE, (byte) type).put(MAGIC, RawText.encode("ustar\0" + "00"));
    header.put(CHECKSUM, RawText.encode(" ".repeat(8)));
    int sum = 0;
    for (byte each : header.array()) {
      sum += each & 0xff;
    }
    return header.put(CHECKSUM, octal(sum, 7)).array();
  }

  private static byte[] octal(long value, int digits) {
    String text = Long.toOctalString(value);
    return RawText.encode("0".repeat(digits - text.length()) + text);
  }
}
