package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What follows the status in a reply, and the events that the server sends without a request. */
public final class Replies {
  /** The tag under which an event is pushed. */
  public static final int EVENT_TAG = 0;

  private Replies() {}

  public static Packer found(Packer out, List<Published> names) {
    return out.list(
        DataType.PDATA,
        names.stream()
            .map(
                name ->
                    new Value.Struct(
                        DataType.PDATA, List.of(name.owner(), Value.of(name.name()), name.value())))
            .toList());
  }

  public static List<Published> found(Unpacker in) {
    return in.list(DataType.PDATA, Value.Struct.class).stream()
        .map(Value.Struct::fields)
        .map(
            parts ->
                new Published(
                    (Proc) parts.get(0), parts.get(1).asString(), Compression.expand(parts.get(2))))
        .toList();
  }

  /** The values of a query or of job control, without their owners. */
  public static Packer infos(Packer out, List<Published> values) {
    return out.list(
        DataType.INFO, values.stream().map(each -> new Info(each.name(), each.value())).toList());
  }

  /** Takes a {@link JobInfo} as it is packed, which starts with the new job's name. */
  public static Packer spawned(Packer out, byte[] description) {
    return out.packed(description);
  }

  /** An empty name, because a client reads the new job's name whatever the status. */
  public static Packer notSpawned(Packer out) {
    return out.string("");
  }

  /** The new job's name. */
  public static String spawned(Unpacker in) {
    return in.string();
  }

  /** Takes the packed {@link JobInfo} of each other job. */
  public static Packer connected(Packer out, List<byte[]> descriptions) {
    descriptions.forEach(description -> out.blob(out.nested().packed(description)));
    return out;
  }

  public static List<JobInfo> connected(Unpacker in) {
    List<JobInfo> others = new ArrayList<>();
    while (in.hasMore()) {
      others.add(JobInfo.read(in.blob()));
    }
    return others;
  }

  /** Its layout has changed twice, and only the client's release tells which it reads. */
  public static Packer grouped(Packer out, String release, List<Proc> members, long context) {
    if (Handshake.isAtLeast(release, 4, 2, 4)) {
      out.list(DataType.PROC, members);
    }
    if (Handshake.isAtLeast(release, 6, 0, 0)) {
      out.item(DataType.BOOL, List.of(Value.of(true)));
    }
    return out.integer(DataType.SIZE, context);
  }

  /** The context id, from a server of this release. */
  public static long grouped(Unpacker in, String release) {
    if (Handshake.isAtLeast(release, 4, 2, 4)) {
      in.list(DataType.PROC, Proc.class);
    }
    if (Handshake.isAtLeast(release, 6, 0, 0) && !in.single(DataType.BOOL).asBoolean()) {
      throw in.malformed("the server gave the group no context id");
    }
    return in.integer(DataType.SIZE);
  }

  /** Takes the whole reply, and ignores its status: OpenPMIx 5.0 sends one that it never set. */
  public static Map<String, Value> refreshed(Unpacker in) {
    in.status();
    return in.entries();
  }

  public static Packer hosts(Packer out, List<String> names) {
    return out.string(String.join(",", names));
  }

  public static byte[] event(Encoding encoding, Event event) {
    return new Packer(encoding)
        .command(CommandCodes.NOTIFY)
        .status(new Status(event.code()))
        .proc(event.source())
        .list(DataType.INFO, event.details())
        .toArray();
  }

  public static Event event(Unpacker in) {
    in.integer(DataType.COMMAND);
    return new Event(in.status().code(), in.proc(), in.list(DataType.INFO, Info.class));
  }
}
