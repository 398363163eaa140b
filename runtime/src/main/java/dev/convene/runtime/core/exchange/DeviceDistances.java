package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.PMIX_DEVTYPE_NETWORK;
import static dev.convene.pmix.standard.Standard.PMIX_DEVTYPE_OPENFABRICS;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.CardDistance;
import dev.convene.runtime.plan.hardware.NetworkCard;
import java.util.ArrayList;
import java.util.List;

/**
 * The value of {@code PMIX_DEVICE_DISTANCES}. Open MPI finds an RDMA device in it by its name and
 * GUIDs, and an interface by its link address, so the UUIDs have libpmix's forms. It takes a card
 * that is missing for the farthest, so all are listed.
 */
final class DeviceDistances {
  private static final int ETHERNET_ADDRESS_LENGTH = "00:00:00:00:00:00".length();

  private DeviceDistances() {}

  static Value of(List<NetworkCard> cards, CpuSet cpus) {
    List<Value> distances = new ArrayList<>();
    for (NetworkCard card : cards) {
      CardDistance distance = CardDistance.of(card, cpus);
      distances.add(
          new Value.Struct(
              DataType.DEVICE_DISTANCE,
              List.of(
                  Value.of(scheme(card) + card.address()),
                  Value.of(card.name()),
                  new Value.Int(
                      DataType.DEVICE_TYPE,
                      card.rdma() ? PMIX_DEVTYPE_OPENFABRICS : PMIX_DEVTYPE_NETWORK),
                  new Value.Int(DataType.UINT16, distance.min()),
                  new Value.Int(DataType.UINT16, distance.max()))));
    }
    return new Value.Array(DataType.DEVICE_DISTANCE, distances);
  }

  /** libpmix calls InfiniBand's longer link addresses "ipv6". */
  private static String scheme(NetworkCard card) {
    if (card.rdma()) {
      return "fab://";
    }
    return card.address().length() > ETHERNET_ADDRESS_LENGTH ? "ipv6://" : "ipv4://";
  }
}
