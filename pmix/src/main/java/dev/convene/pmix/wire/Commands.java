package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;

/** The numbers of the commands, and the {@link Request} that each is read as. */
final class Commands {
  static final int DESCRIBE = 0;
  static final int ABORT = 1;
  static final int COMMIT = 2;
  static final int FENCE = 3;
  static final int GET = 4;
  static final int FINALIZE = 5;
  static final int PUBLISH = 6;
  static final int LOOKUP = 7;
  static final int UNPUBLISH = 8;
  static final int SPAWN = 9;
  static final int CONNECT = 10;
  static final int DISCONNECT = 11;
  static final int NOTIFY = 12;
  static final int REGISTER_EVENTS = 13;
  static final int DEREGISTER_EVENTS = 14;
  static final int QUERY = 15;
  static final int LOG = 16;
  static final int JOB_CONTROL = 18;
  static final int CONSTRUCT = 24;
  static final int DESTRUCT = 28;
  static final int REFRESH = 33;
  static final int RESOLVE_PEERS = 37;
  static final int RESOLVE_HOSTS = 38;

  private Commands() {}

  static Request read(Unpacker in) {
    int command = (int) in.integer(DataType.COMMAND);
    return switch (command) {
      case DESCRIBE -> new Request.Describe();
      case ABORT -> new Request.Abort(in.status().code(), in.string());
      case COMMIT -> Request.Commit.read(in);
      case FENCE -> new Request.Fence(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case GET -> Request.Get.read(in);
      case FINALIZE -> new Request.Finalize();
      case PUBLISH -> new Request.Publish(in.integer(DataType.UINT32), Directives.read(in));
      case LOOKUP ->
          new Request.Lookup(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case UNPUBLISH ->
          new Request.Unpublish(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case SPAWN ->
          new Request.Spawn(
              Directives.read(in),
              in.list(DataType.APP, Value.Struct.class).stream().map(Program::of).toList());
      case CONNECT -> new Request.Connect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case DISCONNECT ->
          new Request.Disconnect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case NOTIFY ->
          new Request.Notify(
              in.status().code(), Range.of(in.integer(DataType.RANGE)), Directives.read(in));
      case REGISTER_EVENTS ->
          new Request.RegisterEvents(
              in.list(DataType.STATUS, Value.class).stream().map(Value::asInt).toList());
      case DEREGISTER_EVENTS -> Request.DeregisterEvents.read(in);
      case QUERY ->
          new Request.Query(
              in.list(DataType.QUERY, Value.Struct.class).stream()
                  .map(Request.Query.Question::of)
                  .toList());
      case LOG -> new Request.Log(in.integer(DataType.TIME), Directives.read(in));
      case CONSTRUCT ->
          new Request.Construct(
              in.string(), in.list(DataType.PROC, Proc.class), Directives.read(in));
      case DESTRUCT -> new Request.Destruct(in.string());
      case RESOLVE_PEERS -> new Request.ResolvePeers(in.string(), in.string());
      case RESOLVE_HOSTS -> new Request.ResolveHosts(in.string());
      case JOB_CONTROL ->
          new Request.JobControl(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case REFRESH -> new Request.Refresh(new Proc(in.string(), in.rank()));
      default -> new Request.Other(command);
    };
  }
}
