package dev.convene.buffer;

import static dev.convene.buffer.Types.BYTE;
import static dev.convene.buffer.Types.FLOAT;
import static dev.convene.buffer.Types.INT16;
import static dev.convene.buffer.Types.INT32;
import static dev.convene.buffer.Types.PID;
import static dev.convene.buffer.Types.STRING;
import static dev.convene.buffer.Types.TIMEVAL;

import dev.convene.buffer.BufferException.Reason;

/** The codec of PSTAT. The fields are packed in order, and only the floats have no tags. */
final class ProcessStatsCodec implements BuiltInCodecs.Immutable<ProcessStats> {
  @Override
  public void write(FieldWriter out, ProcessStats stats) {
    out.write(STRING, stats.node())
        .write(INT32, stats.rank())
        .write(PID, stats.pid())
        .write(STRING, stats.command())
        .write(BYTE, (byte) stats.state())
        .write(TIMEVAL, stats.time())
        .write(INT32, stats.priority())
        .write(INT16, stats.threads());
    FLOAT.write(out, stats.proportionalSetSize());
    FLOAT.write(out, stats.virtualSize());
    FLOAT.write(out, stats.residentSetSize());
    FLOAT.write(out, stats.peakVirtualSize());
    out.write(INT16, stats.processor()).write(TIMEVAL, stats.sampleTime());
  }

  @Override
  public ProcessStats read(FieldReader in) {
    return new ProcessStats(
        name(in),
        in.read(INT32),
        in.read(PID),
        name(in),
        (char) Byte.toUnsignedInt(in.read(BYTE)),
        in.read(TIMEVAL),
        in.read(INT32),
        in.read(INT16),
        FLOAT.read(in),
        FLOAT.read(in),
        FLOAT.read(in),
        FLOAT.read(in),
        in.read(INT16),
        in.read(TIMEVAL));
  }

  private static String name(FieldReader in) {
    long start = in.position();
    String name = in.read(STRING);
    if (name == null) {
      throw in.error(Reason.INVALID, start, "the name of a node or a command is null");
    } else if (!ProcessStats.fits(name)) {
      throw in.error(Reason.INVALID, start, ProcessStats.tooLong(name));
    }
    return name;
  }
}
