import dev.convene.buffer.Buffer;
import dev.convene.buffer.BufferException;
import dev.convene.buffer.Codec;
import dev.convene.buffer.EnvironmentVariable;
import dev.convene.buffer.FieldReader;
import dev.convene.buffer.FieldWriter;
import dev.convene.buffer.Format;
import dev.convene.buffer.KeyedValue;
import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessName;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Registry;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** Reads the buffers that are stored in a folder. With {@code write}, it stores them first. */
public class UsesBuffer {
  record Cell(String name, double[] values) {}

  static final class CellCodec implements Codec<Cell> {
    @Override
    public void write(FieldWriter out, Cell cell) {
      out.write(Types.STRING, cell.name()).writeArray(Types.DOUBLE, cell.values());
    }

    @Override
    public Cell read(FieldReader in) {
      return new Cell(in.read(Types.STRING), in.readArray(Types.DOUBLE));
    }

    @Override
    public String print(Cell cell) {
      return cell.name() + Arrays.toString(cell.values());
    }
  }

  static final Type<Cell> CELL = Type.structured(100, "CELL", new CellCodec());
  static final Registry REGISTRY = Registry.BUILT_IN.with(CELL);

  public static void main(String[] arguments) throws IOException {
    for (Format plain : List.of(Format.DESCRIBED, Format.NON_DESCRIBED)) {
      Format format = plain.withRegistry(REGISTRY).withGrowth(64, 4096);
      Path file = Path.of(arguments[0], (format.described() ? "described" : "plain") + ".hex");
      if (arguments.length > 1) {
        Files.writeString(file, HexFormat.of().formatHex(packed(format).toByteArray()) + "\n");
      }
      read(new Buffer(format).load(HexFormat.of().parseHex(Files.readString(file).strip())));
    }
    IO.println(REGISTRY.types().stream().map(type -> type.name() + "=" + type.id()).toList());
    IO.println(REGISTRY.find("CELL").equals(REGISTRY.find(100)) + " " + Buffer.MAX_DEPTH);
    Buffer text = new Buffer(Format.DESCRIBED).pack(Types.STRING, "a");
    IO.println(text.peekType().name() + " " + text.peekCount() + " " + text.copy().remaining());
    try {
      text.unpack(Types.INT32);
    } catch (BufferException e) {
      IO.println(kind(e.reason()) + " " + e.expected().orElseThrow().name() + " " + e.found());
    }
  }

  static Buffer packed(Format format) {
    Timeval time = new Timeval(1_700_000_000, 250);
    List<NodeStats.Disk> disks =
        List.of(new NodeStats.Disk("sda", 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1));
    List<NodeStats.Interface> cards = List.of(new NodeStats.Interface("lo", 1, 2, 3, 4, 5, 6));
    return new Buffer(format)
        .packArray(Types.INT32, new int[] {1, -2, Integer.MAX_VALUE})
        .packArray(Types.UINT64, new long[] {7, -1, 9}, 1, 2)
        .pack(Types.BOOL, true)
        .pack(Types.DOUBLE, 1.602e-19)
        .pack(Types.FLOAT, 0.1f)
        .packAll(Types.STRING, List.of("größe", ""))
        .pack(Types.BYTE_OBJECT, new byte[] {0, -1})
        .pack(Types.NAME, new ProcessName(3, 4))
        .pack(Types.ENVAR, new EnvironmentVariable("PATH", "/bin", ':'))
        .pack(Types.VALUE, new KeyedValue<>("key", Types.INT16, (short) -5))
        .pack(
            Types.PSTAT,
            new ProcessStats("a", 1, 2, "x", 'R', time, 3, (short) 4, 5, 6, 7, 8, (short) 9, time))
        .pack(Types.NODE_STAT, new NodeStats(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, time, disks, cards))
        .pack(Types.BUFFER, new Buffer(format).pack(Types.SIZE, 42L))
        .append(new Buffer(format).pack(CELL, new Cell("c", new double[] {0.5, -0.0})));
  }

  static void read(Buffer in) {
    long[] longs = new long[3];
    IO.println(Arrays.toString(in.unpackArray(Types.INT32)));
    IO.println(in.unpackInto(Types.UINT64, longs, 1) + " " + Arrays.toString(longs));
    IO.println(
        in.unpack(Types.BOOL) + " " + in.unpack(Types.DOUBLE) + " " + in.unpack(Types.FLOAT));
    IO.println(in.unpackAll(Types.STRING) + " " + Arrays.toString(in.unpack(Types.BYTE_OBJECT)));
    if (in.unpack(Types.NAME) instanceof ProcessName(int job, int vpid)
        && in.unpack(Types.ENVAR) instanceof EnvironmentVariable(var name, var value, char mark)) {
      IO.println(job + "." + vpid + " " + name + mark + value);
    }
    IO.println(in.unpack(Types.VALUE).as(Types.INT16));
    IO.println(in.unpack(Types.PSTAT));
    IO.println(in.unpack(Types.NODE_STAT));
    IO.println(in.unpack(Types.BUFFER).unpack(Types.SIZE));
    IO.println(CELL.print(in.unpack(CELL)) + " " + in.hasRemaining());
  }

  static String kind(BufferException.Reason reason) {
    return switch (reason) {
      case INVALID, OUT_OF_RANGE, TOO_DEEP, TRUNCATED -> "damage";
      case UNKNOWN_TYPE, WRONG_COUNT, WRONG_TYPE -> "mistake";
    };
  }
}
