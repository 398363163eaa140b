import dev.convene.comm.Communicator;
import dev.convene.comm.Slice;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;

/**
 * Heat spreads through a square plate with cold edges and three heaters. Each rank has a band of
 * rows, and swaps its outer rows with its neighbours at every step. Run it with {@code convene -n 4
 * examples/Heat.java [FILE.png [SIDE [STEPS]]]}.
 */
public class Heat {
  /** The x, y and radius of each heater, as fractions of the side. */
  private static final double[][] HEATERS = {{.3, .3, .1}, {.72, .42, .05}, {.45, .74, .07}};

  public static void main(String[] arguments) throws IOException {
    Path picture = Path.of(arguments.length > 0 ? arguments[0] : "heat.png");
    int side = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 256;
    int steps = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 2000;
    try (Communicator world = Communicator.world()) {
      int rank = world.rank();
      int size = world.size();
      if (side < size) {
        world.abort(2, "a plate of " + side + " rows is too small for " + size + " ranks");
      }
      int[] firstRow = IntStream.rangeClosed(0, size).map(r -> r * side / size).toArray();
      int rows = firstRow[rank + 1] - firstRow[rank];
      int above = rank > 0 ? rank - 1 : Communicator.NO_RANK;
      int below = rank < size - 1 ? rank + 1 : Communicator.NO_RANK;

      // Rows 0 and rows + 1 are the halo: copies of the neighbours' outer rows.
      double[] now = new double[(rows + 2) * side];
      double[] next = new double[now.length];
      boolean[] heated = new boolean[now.length];
      for (int cell = side; cell < (rows + 1) * side; cell++) {
        heated[cell] = isHeated(cell % side, firstRow[rank] + cell / side - 1, side);
      }
      for (int step = 0; step < steps; step++) {
        world.sendReceive(row(now, 1, side), above, 0, row(now, rows + 1, side), below, 0);
        world.sendReceive(row(now, rows, side), below, 0, row(now, 0, side), above, 0);
        diffuse(now, next, heated, side);
        double[] old = now;
        now = next;
        next = old;
      }

      double[] plate = new double[rank == 0 ? side * side : 0];
      int[] counts =
          IntStream.range(0, size).map(r -> (firstRow[r + 1] - firstRow[r]) * side).toArray();
      world.gather(Slice.of(now, side, rows * side), plate, counts, 0);
      if (rank == 0) {
        writePng(picture, plate, side);
        System.out.printf(
            "%d steps on %d ranks: wrote %s, checksum %08x%n",
            steps, size, picture, Arrays.hashCode(plate));
      }
    }
  }

  private static Slice row(double[] band, int index, int side) {
    return Slice.of(band, index * side, side);
  }

  private static void diffuse(double[] now, double[] next, boolean[] heated, int side) {
    for (int start = side; start < now.length - side; start += side) {
      for (int cell = start + 1; cell < start + side - 1; cell++) {
        double around = now[cell - side] + now[cell + side] + now[cell - 1] + now[cell + 1];
        next[cell] = heated[cell] ? 1 : 0.2 * (now[cell] + around);
      }
    }
  }

  private static boolean isHeated(int x, int y, int side) {
    return Arrays.stream(HEATERS)
        .anyMatch(h -> StrictMath.hypot(x - h[0] * side, y - h[1] * side) < h[2] * side);
  }

  /** Black through red and yellow to white. ImageIO would need the JDK's desktop module. */
  private static void writePng(Path file, double[] plate, int side) throws IOException {
    ByteArrayOutputStream pixels = new ByteArrayOutputStream();
    try (OutputStream rows = new DeflaterOutputStream(pixels)) {
      for (int y = 0; y < side; y++) {
        byte[] line = new byte[1 + 3 * side];
        for (int i = 0; i < 3 * side; i++) {
          line[1 + i] = (byte) (255 * Math.clamp(3 * plate[y * side + i / 3] - i % 3, 0, 1));
        }
        rows.write(line);
      }
    }
    try (DataOutputStream png = new DataOutputStream(Files.newOutputStream(file))) {
      png.writeLong(0x89504e470d0a1a0aL);
      byte[] rgb8 = {8, 2, 0, 0, 0};
      writeChunk(png, "IHDR", ByteBuffer.allocate(13).putInt(side).putInt(side).put(rgb8).array());
      writeChunk(png, "IDAT", pixels.toByteArray());
      writeChunk(png, "IEND", new byte[0]);
    }
  }

  private static void writeChunk(DataOutputStream png, String type, byte[] data)
      throws IOException {
    CRC32 check = new CRC32();
    check.update(type.getBytes(StandardCharsets.US_ASCII));
    check.update(data);
    png.writeInt(data.length);
    png.writeBytes(type);
    png.write(data);
    png.writeInt((int) check.getValue());
  }
}
