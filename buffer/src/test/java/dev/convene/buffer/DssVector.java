package dev.convene.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

/**
 * A line of {@code dss-vectors.tsv}: values, and the bytes that libopen-pal of Open MPI 4.1.4 made
 * of them on x86-64 Linux.
 */
record DssVector(Format format, String name, Type<?> type, int count, JsonNode json, String hex) {
  static List<DssVector> all() throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    List<DssVector> vectors = new ArrayList<>();
    try (InputStream in = DssVector.class.getResourceAsStream("/dss-vectors.tsv")) {
      for (String line : new String(in.readAllBytes(), UTF_8).lines().skip(1).toList()) {
        String[] cells = line.split("\t", -1);
        vectors.add(
            new DssVector(
                cells[0].equals("described") ? Format.DESCRIBED : Format.NON_DESCRIBED,
                cells[1],
                Registry.BUILT_IN.find(Integer.parseInt(cells[2])).orElseThrow(),
                Integer.parseInt(cells[3]),
                mapper.readTree(cells[4]),
                cells[5]));
      }
    }
    return vectors;
  }

  byte[] bytes() {
    return HexFormat.of().parseHex(hex);
  }

  /** The values that the C library packed. */
  PackedItem<?> item() {
    return item(type);
  }

  @Override
  public String toString() {
    return format.mode() + " " + type + " " + json;
  }

  private <T> PackedItem<T> item(Type<T> typed) {
    return new PackedItem<>(typed, list(json, node -> value(typed, node)));
  }

  @SuppressWarnings("unchecked") // A wrong class fails the test when it is packed.
  private <T> T value(Type<T> of, JsonNode node) {
    return (T) (node.isNull() ? null : present(of.name(), node));
  }

  private Object present(String typeName, JsonNode node) {
    return switch (typeName) {
      case "BOOL" -> node.booleanValue();
      case "STRING" -> node.textValue();
      case "BYTE", "INT8", "UINT8", "DATA_TYPE", "PERSIST", "SCOPE", "DATA_RANGE", "PROC_STATE" ->
          (byte) node.intValue();
      case "INT16", "UINT16" -> node.shortValue();
      case "INT", "UINT", "INT32", "UINT32", "PID", "JOBID", "VPID", "STATUS", "INFO_DIRECTIVES" ->
          node.intValue();
      case "INT64", "UINT64", "SIZE", "TIME" -> node.longValue();
      case "FLOAT" -> (float) real(node);
      case "DOUBLE" -> real(node);
      case "TIMEVAL" -> time(node);
      case "BYTE_OBJECT" -> HexFormat.of().parseHex(node.textValue());
      case "BUFFER" -> new Buffer(format).load(value(Types.BYTE_OBJECT, node));
      case "NAME" -> new ProcessName(node.get("jobid").intValue(), node.get("vpid").intValue());
      case "ENVAR" ->
          new EnvironmentVariable(
              node.get("name").textValue(),
              node.get("value").textValue(),
              (char) node.get("separator").intValue());
      case "VALUE" -> keyed(PayloadTypes.find(node.get("type").intValue()), node);
      case "PSTAT" -> process(node);
      case "NODE_STAT" -> host(node);
      default -> throw new AssertionError(typeName);
    };
  }

  private <T> KeyedValue<T> keyed(Type<T> of, JsonNode node) {
    return new KeyedValue<>(node.get("key").textValue(), of, value(of, node.get("data")));
  }

  private static double real(JsonNode node) {
    return switch (node.asText()) {
      case "inf" -> Double.POSITIVE_INFINITY;
      case "-inf" -> Double.NEGATIVE_INFINITY;
      case "nan" -> Double.NaN;
      case "-nan" -> Math.copySign(Double.NaN, -1);
      default -> node.doubleValue();
    };
  }

  private static Timeval time(JsonNode node) {
    return new Timeval(node.get("sec").longValue(), node.get("usec").longValue());
  }

  private static ProcessStats process(JsonNode node) {
    return new ProcessStats(
        node.get("node").textValue(),
        node.get("rank").intValue(),
        node.get("pid").intValue(),
        node.get("cmd").textValue(),
        node.get("state").textValue().charAt(0),
        time(node.get("time")),
        node.get("priority").intValue(),
        node.get("num_threads").shortValue(),
        node.get("pss").floatValue(),
        node.get("vsize").floatValue(),
        node.get("rss").floatValue(),
        node.get("peak_vsize").floatValue(),
        node.get("processor").shortValue(),
        time(node.get("sample_time")));
  }

  private static NodeStats host(JsonNode node) {
    return new NodeStats(
        node.get("la").floatValue(),
        node.get("la5").floatValue(),
        node.get("la15").floatValue(),
        node.get("total_mem").floatValue(),
        node.get("free_mem").floatValue(),
        node.get("buffers").floatValue(),
        node.get("cached").floatValue(),
        node.get("swap_cached").floatValue(),
        node.get("swap_total").floatValue(),
        node.get("swap_free").floatValue(),
        node.get("mapped").floatValue(),
        time(node.get("sample_time")),
        list(node.get("disks"), disk -> disk(disk.get("name").textValue(), counters(disk))),
        list(node.get("nets"), net -> net(net.get("name").textValue(), counters(net))));
  }

  static NodeStats.Disk disk(String name, long[] c) {
    return new NodeStats.Disk(
        name, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], c[10]);
  }

  static NodeStats.Interface net(String name, long[] c) {
    return new NodeStats.Interface(name, c[0], c[1], c[2], c[3], c[4], c[5]);
  }

  private static long[] counters(JsonNode device) {
    return device.get("counters").valueStream().mapToLong(JsonNode::longValue).toArray();
  }

  private static <E> List<E> list(JsonNode array, Function<JsonNode, E> element) {
    return array.valueStream().map(element).toList();
  }
}
