package dev.convene.cli.buffer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.core.util.Separators.Spacing;
import dev.convene.buffer.Buffer;
import dev.convene.buffer.EnvironmentVariable;
import dev.convene.buffer.KeyedValue;
import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessName;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes each item as a line of JSON. The fields of a structure have their names in C. */
final class JsonLines implements Closeable {
  private static final Separators SPACED =
      Separators.createDefaultInstance()
          .withRootSeparator("")
          .withObjectFieldValueSpacing(Spacing.AFTER)
          .withObjectEntrySpacing(Spacing.AFTER)
          .withArrayValueSpacing(Spacing.AFTER)
          .withArrayEmptySeparator("");

  private final JsonGenerator json;

  JsonLines(OutputStream sink) throws IOException {
    DefaultPrettyPrinter oneLine = new DefaultPrettyPrinter(SPACED);
    oneLine.indentArraysWith(null);
    oneLine.indentObjectsWith(null);
    json =
        JsonFactory.builder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            // A line that was cut short must not look whole.
            .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
            .build()
            .createGenerator(sink)
            .setPrettyPrinter(oneLine);
  }

  <T extends @Nullable Object> void write(ItemReader.Item<T> item) throws IOException {
    json.writeStartObject();
    json.writeStringField("type", item.type().name());
    array("values", item.type(), item.values());
    json.writeEndObject();
    json.writeRaw('\n');
  }

  @Override
  public void close() throws IOException {
    json.close();
  }

  private <T extends @Nullable Object> void value(Type<T> type, T value) throws IOException {
    switch (value) {
      case null -> json.writeNull();
      case Boolean truth -> json.writeBoolean(truth);
      case String text -> json.writeString(text);
      case Number number when Double.isFinite(number.doubleValue()) ->
          json.writeNumber(type.print(value));
      case Number _ -> json.writeString(type.print(value));
      case byte[] bytes -> json.writeString(HexFormat.of().formatHex(bytes));
      case Buffer inner -> value(Types.BYTE_OBJECT, inner.unload());
      default -> {
        json.writeStartObject();
        fields(value);
        json.writeEndObject();
      }
    }
  }

  private void fields(Object structure) throws IOException {
    switch (structure) {
      case Timeval time -> {
        json.writeNumberField("sec", time.seconds());
        json.writeNumberField("usec", time.microseconds());
      }
      case ProcessName name -> {
        field("jobid", Types.JOBID, name.jobId());
        field("vpid", Types.VPID, name.vpid());
      }
      case EnvironmentVariable variable -> {
        json.writeStringField("name", variable.name());
        json.writeStringField("value", variable.value());
        json.writeNumberField("separator", variable.separator());
      }
      case KeyedValue<?> keyed -> keyedValue(keyed);
      case ProcessStats stats -> process(stats);
      case NodeStats stats -> node(stats);
      default -> throw new IllegalArgumentException("no built-in type holds " + structure);
    }
  }

  private <T extends @Nullable Object> void keyedValue(KeyedValue<T> keyed) throws IOException {
    json.writeStringField("key", keyed.key());
    json.writeStringField("type", keyed.type().name());
    field("data", keyed.type(), keyed.data());
  }

  private void process(ProcessStats stats) throws IOException {
    json.writeStringField("node", stats.node());
    json.writeNumberField("rank", stats.rank());
    json.writeNumberField("pid", stats.pid());
    json.writeStringField("cmd", stats.command());
    json.writeStringField("state", String.valueOf(stats.state()));
    field("time", Types.TIMEVAL, stats.time());
    json.writeNumberField("priority", stats.priority());
    json.writeNumberField("num_threads", stats.threads());
    field("pss", Types.FLOAT, stats.proportionalSetSize());
    field("vsize", Types.FLOAT, stats.virtualSize());
    field("rss", Types.FLOAT, stats.residentSetSize());
    field("peak_vsize", Types.FLOAT, stats.peakVirtualSize());
    json.writeNumberField("processor", stats.processor());
    field("sample_time", Types.TIMEVAL, stats.sampleTime());
  }

  private void node(NodeStats stats) throws IOException {
    field("la", Types.FLOAT, stats.load1());
    field("la5", Types.FLOAT, stats.load5());
    field("la15", Types.FLOAT, stats.load15());
    field("total_mem", Types.FLOAT, stats.totalMemory());
    field("free_mem", Types.FLOAT, stats.freeMemory());
    field("buffers", Types.FLOAT, stats.buffers());
    field("cached", Types.FLOAT, stats.cached());
    field("swap_cached", Types.FLOAT, stats.swapCached());
    field("swap_total", Types.FLOAT, stats.swapTotal());
    field("swap_free", Types.FLOAT, stats.swapFree());
    field("mapped", Types.FLOAT, stats.mapped());
    field("sample_time", Types.TIMEVAL, stats.sampleTime());
    json.writeArrayFieldStart("disks");
    for (NodeStats.Disk disk : stats.disks()) {
      device(disk.name(), disk.counters());
    }
    json.writeEndArray();
    json.writeArrayFieldStart("nets");
    for (NodeStats.Interface net : stats.interfaces()) {
      device(net.name(), net.counters());
    }
    json.writeEndArray();
  }

  private void device(@Nullable String name, List<Long> counters) throws IOException {
    json.writeStartObject();
    json.writeStringField("name", name);
    array("counters", Types.UINT64, counters);
    json.writeEndObject();
  }

  private <T extends @Nullable Object> void field(String name, Type<T> type, T value)
      throws IOException {
    json.writeFieldName(name);
    value(type, value);
  }

  private <T extends @Nullable Object> void array(String name, Type<T> type, List<T> values)
      throws IOException {
    json.writeArrayFieldStart(name);
    for (T value : values) {
      value(type, value);
    }
    json.writeEndArray();
  }
}
