package dev.convene.pmix.wire;

import dev.convene.fuzz.Decoder;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The rest of PMIx: handshakes, what a server says to the client, and what tools add. */
public final class PmixMessages implements FuzzTarget {
  private static final Proc SELF = new Proc("job", 0);

  private final List<Decoder> decoders = new ArrayList<>();

  public PmixMessages() {
    decoders.add(new Decoder(body(Handshake.of(SELF, "v41").toArray(0, 0)), Handshake::read));
    decoders.add(new Decoder(body(ToolHandshake.ofLauncher(SELF, 0, 0)), ToolHandshake::read));
    for (Encoding encoding : Encoding.values()) {
      Value list = new Value.Array(DataType.INFO, List.of(new Info("a", Value.of(1.5))));
      Map<String, Value> values = Map.of("list", list);
      byte[] job =
          new JobInfo("job", values, List.of(values), List.of(values), Map.of(0, values))
              .toArray(encoding);
      add(encoding, out -> out.packed(job), JobInfo::read);
      add(encoding, out -> Replies.connected(out, List.of(job)), Replies::connected);
      add(encoding, new ProcData(SELF, values)::write, ProcData::readAll);
      add(encoding, out -> out.value(Value.of(new byte[9])), in -> Compression.expand(in.value()));
      add(
          encoding,
          out -> Replies.found(out, List.of(new Published(SELF, "a", list))),
          Replies::found);
      add(
          encoding,
          out -> Replies.grouped(out, "6.0.0", List.of(SELF), 1),
          in -> Replies.grouped(in, "6.0.0"));
      add(
          encoding,
          out -> out.packed(Replies.event(encoding, new Event(7, SELF, List.of()))),
          Replies::event);
      add(
          encoding,
          out -> targets(out).integer(DataType.IOF_CHANNEL, 2).integer(DataType.SIZE, 1),
          IoForwarding::pull);
      add(
          encoding,
          out -> targets(out).item(DataType.BYTES, List.of(Value.of(new byte[3]))),
          IoForwarding::push);
    }
  }

  @Override
  public List<byte[]> seeds() {
    return Decoder.seeds(decoders);
  }

  @Override
  public boolean read(byte[] input) {
    return Decoder.read(decoders, input);
  }

  private void add(Encoding encoding, Consumer<Packer> writer, Consumer<Unpacker> reader) {
    Packer out = new Packer(encoding);
    writer.accept(out);
    decoders.add(new Decoder(out.toArray(), bytes -> reader.accept(new Unpacker(bytes, encoding))));
  }

  private static Packer targets(Packer out) {
    return out.list(DataType.PROC, List.of(SELF)).list(DataType.INFO, List.of());
  }

  private static byte[] body(byte[] handshake) {
    return Arrays.copyOfRange(handshake, Header.SIZE, handshake.length);
  }
}
