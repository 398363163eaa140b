package dev.convene.comm;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The public methods that take the progress engine's lock. */
enum ApiCall {
  BARRIER,
  BROADCAST,
  REDUCE,
  ALL_REDUCE,
  REDUCE_SCATTER,
  SCAN,
  EXCLUSIVE_SCAN,
  GATHER,
  GATHER_V,
  ALL_GATHER,
  ALL_GATHER_V,
  SCATTER,
  SCATTER_V,
  ALL_TO_ALL,
  ALL_TO_ALL_V,
  EXCHANGE,
  NEIGHBOR_EXCHANGE,
  BARRIER_ASYNC(BARRIER),
  BROADCAST_ASYNC(BROADCAST),
  REDUCE_ASYNC(REDUCE),
  ALL_REDUCE_ASYNC(ALL_REDUCE),
  REDUCE_SCATTER_ASYNC(REDUCE_SCATTER),
  SCAN_ASYNC(SCAN),
  EXCLUSIVE_SCAN_ASYNC(EXCLUSIVE_SCAN),
  GATHER_ASYNC(GATHER),
  GATHER_V_ASYNC(GATHER_V),
  ALL_GATHER_ASYNC(ALL_GATHER),
  ALL_GATHER_V_ASYNC(ALL_GATHER_V),
  SCATTER_ASYNC(SCATTER),
  SCATTER_V_ASYNC(SCATTER_V),
  ALL_TO_ALL_ASYNC(ALL_TO_ALL),
  ALL_TO_ALL_V_ASYNC(ALL_TO_ALL_V),
  EXCHANGE_ASYNC(EXCHANGE),
  NEIGHBOR_EXCHANGE_ASYNC(NEIGHBOR_EXCHANGE),
  CARTESIAN,
  SUB_GRID,
  SPLIT,
  SPLIT_BY_HOST,
  CONNECT,
  SPAWN,
  MERGE,
  CENSUS,
  SEND,
  RECEIVE,
  SEND_RECEIVE,
  SEND_ASYNC,
  RECEIVE_ASYNC,
  PROBE,
  TRY_PROBE,
  SEND_SYNCHRONOUS,
  SEND_SYNCHRONOUS_ASYNC,
  SEND_PERSISTENT,
  SEND_SYNCHRONOUS_PERSISTENT,
  RECEIVE_PERSISTENT,
  START,
  START_ALL,
  MATCHED_PROBE,
  TRY_MATCHED_PROBE,
  RECEIVE_MATCHED,
  RECEIVE_MATCHED_ASYNC,
  AWAIT,
  AWAIT_ALL,
  AWAIT_ANY,
  IS_DONE,
  CANCEL,
  DUPLICATE,
  CREATE,
  NAME,
  CLOSE;

  private static final List<ApiCall> ALL = List.of(values());

  private final @Nullable ApiCall blocking;

  ApiCall() {
    this(null);
  }

  ApiCall(@Nullable ApiCall blocking) {
    this.blocking = blocking;
  }

  static ApiCall ofCode(int code) {
    return ALL.get(code);
  }

  @SuppressWarnings("EnumOrdinal")
  int code() {
    return ordinal();
  }

  boolean isNonBlockingCollective() {
    return blocking != null;
  }

  /** The blocking form of a non-blocking collective, and for any other call the call itself. */
  ApiCall blocking() {
    return blocking == null ? this : blocking;
  }

  /** The Java method's name, for error messages. */
  String method() {
    StringBuilder method = new StringBuilder();
    for (String word : name().split("_", -1)) {
      int kept = method.isEmpty() ? 0 : 1;
      method.append(word, 0, kept).append(word.substring(kept).toLowerCase(Locale.ROOT));
    }
    return method.toString();
  }
}
