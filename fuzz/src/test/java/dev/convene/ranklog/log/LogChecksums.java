package dev.convene.ranklog.log;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Makes a damaged log of version 2 pass its checksums, or no damage would get past them. */
public final class LogChecksums {
  private LogChecksums() {}

  /** A checksum of 0 is one that the rank has yet to write. That of the names must be right. */
  public static void repair(byte[] log) {
    ByteBuffer bytes = ByteBuffer.wrap(log).order(ByteOrder.LITTLE_ENDIAN);
    if (log.length < LogFormat.PREAMBLE_BYTES || bytes.getInt(LogFormat.VERSION) != 2) {
      return;
    }
    int names = Checksum.items(bytes.getLong(LogFormat.NAMES_CHECKSUM)) % LogFormat.NAME_COUNT;
    bytes.putLong(LogFormat.NAMES_CHECKSUM, Checksum.ofNames(bytes, names));
    bytes.putLong(LogFormat.FINAL_CHECKSUM, 0);
    for (int at = LogFormat.PREAMBLE_BYTES; at < log.length; at += LogFormat.BLOCK_BYTES) {
      bytes.putLong(at + LogFormat.BLOCK_CHECKSUM, 0);
    }
  }
}
