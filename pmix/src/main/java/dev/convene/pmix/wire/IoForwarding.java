package dev.convene.pmix.wire;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.List;

/**
 * The messages of I/O forwarding, by which a tool or a rank pulls output, and a tool pushes input.
 * A request is first read as a {@link PmixRequest.Other}, and its arguments then here.
 */
public final class IoForwarding {
  public static final int PULL = 22;
  public static final int PUSH = 23;
  public static final int DEREGISTER = 29;

  /** The tag under which output is pushed. */
  public static final int OUTPUT_TAG = 2;

  /** In place of a pull's id: libpmix prints the output itself. */
  public static final long PRINT = 0;

  /** Asks for output, which is to be marked with the client's {@code id}. */
  public record Pull(List<Proc> sources, int channels, long id) {
    public boolean matches(Proc source, int channel) {
      return (channels & channel) != 0
          && (sources.contains(source) || sources.contains(Proc.all(source.job())));
    }
  }

  /** Gives input, of which {@code last} marks the end. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Push(List<Proc> targets, byte[] bytes, boolean last) {}

  private IoForwarding() {}

  public static Pull pull(Unpacker in) {
    List<Proc> sources = in.list(DataType.PROC, Proc.class);
    Directives.read(in);
    return new Pull(sources, (int) in.integer(DataType.IOF_CHANNEL), in.integer(DataType.SIZE));
  }

  /** What follows the status in the reply: the id by which the tool can deregister. */
  public static Packer pulling(Packer out, long id) {
    return out.integer(DataType.SIZE, id);
  }

  /** The id of the pull that is to end. */
  public static long deregister(Unpacker in) {
    Directives.read(in);
    return in.integer(DataType.SIZE);
  }

  public static Push push(Unpacker in) {
    List<Proc> targets = in.list(DataType.PROC, Proc.class);
    boolean complete = Directives.read(in).isSet(PMIX_IOF_COMPLETE);
    byte[] bytes = in.hasMore() ? in.single(DataType.BYTES).asBytes() : new byte[0];
    return new Push(targets, bytes, complete || bytes.length == 0);
  }

  public static byte[] output(Encoding encoding, Proc source, int channel, long id, byte[] bytes) {
    return new Packer(encoding)
        .proc(source)
        .integer(DataType.IOF_CHANNEL, channel)
        .integer(DataType.SIZE, id)
        .list(DataType.INFO, List.of())
        .item(DataType.BYTES, List.of(Value.of(bytes)))
        .toArray();
  }
}
