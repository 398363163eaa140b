package dev.convene.comm;

import dev.convene.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking send or receive.
 *
 * @param typed the typed buffer to which a receive appends its message
 */
record NonBlockingTransfer(
    PointToPoint owner, Transfer transfer, boolean sends, @Nullable Buffer typed)
    implements Operation {
  @Override
  public boolean isMet() {
    return transfer.done;
  }

  @Override
  public @Nullable Peer awaitedPeer() {
    return transfer.peer;
  }

  @Override
  public void checkForFailure(long now) {
    transfer.checkForFailure(now);
  }

  @Override
  public @Nullable CommFailure failure() {
    return transfer.failure;
  }

  @Override
  public Status complete() {
    return sends ? owner.sends.status(transfer) : owner.receives.status(transfer, typed);
  }

  @Override
  public boolean cancel(CommFailure cause) {
    boolean withdrawn = !transfer.done && owner.endpoint.withdraw(transfer);
    if (withdrawn) {
      transfer.fail(cause);
    }
    return withdrawn;
  }

  @Override
  public int otherRank() {
    return owner.rankOf(transfer);
  }
}
