package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;

/** The numbers of the commands, and the {@link PmixRequest} that each is read as. */
final class CommandCodes {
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
  static final int MONITOR = 19;
  static final int CONSTRUCT = 24;
  static final int DESTRUCT = 28;
  static final int REFRESH = 33;
  static final int RESOLVE_PEERS = 37;
  static final int RESOLVE_HOSTS = 38;

  private CommandCodes() {}

  static PmixRequest read(Unpacker in) {
    int command = (int) in.integer(DataType.COMMAND);
    return switch (command) {
      case DESCRIBE -> new PmixRequest.Describe();
      case ABORT -> new PmixRequest.Abort(in.status().code(), in.string());
      case COMMIT -> PmixRequest.Commit.read(in);
      case FENCE -> new PmixRequest.Fence(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case GET -> PmixRequest.Get.read(in);
      case FINALIZE -> new PmixRequest.Finalize();
      case PUBLISH -> new PmixRequest.Publish(in.integer(DataType.UINT32), Directives.read(in));
      case LOOKUP ->
          new PmixRequest.Lookup(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case UNPUBLISH ->
          new PmixRequest.Unpublish(in.integer(DataType.UINT32), in.strings(), Directives.read(in));
      case SPAWN ->
          new PmixRequest.Spawn(
              Directives.read(in),
              in.list(DataType.APP, Value.Struct.class).stream().map(Program::of).toList());
      case CONNECT ->
          new PmixRequest.Connect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case DISCONNECT ->
          new PmixRequest.Disconnect(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case NOTIFY ->
          new PmixRequest.Notify(
              in.status().code(), Range.of(in.integer(DataType.RANGE)), Directives.read(in));
      case REGISTER_EVENTS ->
          new PmixRequest.RegisterEvents(
              in.list(DataType.STATUS, Value.class).stream().map(Value::asInt).toList());
      case DEREGISTER_EVENTS -> PmixRequest.DeregisterEvents.read(in);
      case QUERY ->
          new PmixRequest.Query(
              in.list(DataType.QUERY, Value.Struct.class).stream()
                  .map(PmixRequest.Query.Question::of)
                  .toList());
      case LOG -> new PmixRequest.Log(in.integer(DataType.TIME), Directives.read(in));
      case CONSTRUCT ->
          new PmixRequest.Construct(
              in.string(), in.list(DataType.PROC, Proc.class), Directives.read(in));
      case DESTRUCT -> new PmixRequest.Destruct(in.string());
      case RESOLVE_PEERS -> new PmixRequest.ResolvePeers(in.string(), in.string());
      case RESOLVE_HOSTS -> new PmixRequest.ResolveHosts(in.string());
      case JOB_CONTROL ->
          new PmixRequest.JobControl(in.list(DataType.PROC, Proc.class), Directives.read(in));
      case MONITOR ->
          new PmixRequest.Monitor(
              (Info) in.single(DataType.INFO), in.status().code(), Directives.read(in));
      case REFRESH -> new PmixRequest.Refresh(new Proc(in.string(), in.rank()));
      default -> new PmixRequest.Other(command);
    };
  }
}
